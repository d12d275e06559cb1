"""The archive of `./dev package`, unpacked elsewhere and given none of the environment."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from support.front import ORDERS, SERVICE, Authority, Front
from support.manual import PAGES
from support.project import CHECKOUT, TIMEOUT_SECONDS

C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|nss_\w+))\.so")


def test_the_archive_stands_alone(project, sandbox, tmp_path):
    settings = CHECKOUT / "build/release/CPackConfig.cmake"
    subprocess.run(["cpack", "--config", settings, "-B", tmp_path / "package"], check=True)
    [archive] = tmp_path.glob("package/*.tar.gz")
    root, links = tmp_path / "opt", tmp_path / "bin"
    links.mkdir()
    authority = Authority(tmp_path)
    variables = {"PATH": f"{links}:/usr/bin:/bin", "SSL_CERT_FILE": authority.certificate}
    traced = variables | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": tmp_path / "loader"}

    def run(command, folder, env):
        return subprocess.check_output(
            command, shell=True, cwd=folder, env=env, text=True, timeout=TIMEOUT_SECONDS
        )

    [manual] = [block.text for block in PAGES["install"].blocks if "tar -x" in block.text]
    for old, new in ("sudo ", ""), ("/opt/spile", root), ("/usr/local/bin", links):
        manual = manual.replace(old, str(new))
    assert "sales.items: values agree" in run("set -e\n" + manual, archive.parent, variables)
    assert run("spile --version", tmp_path, variables).split()[1] in archive.name
    with Front(sandbox, tls=authority.server()) as front:
        project.configure(front.url + SERVICE, ORDERS)
        run("spile run", project.folder, traced)
    assert len(project.read("A_SalesOrder")) == len(sandbox.rows("A_SalesOrder"))

    log = "".join(file.read_text() for file in tmp_path.glob("loader.*"))
    loaded = {Path(path).resolve() for path in re.findall(r"calling init: (.*)", log)}
    foreign = [path for path in loaded if not path.is_relative_to(root)]
    assert len(foreign) < len(loaded)
    assert [path for path in foreign if not C_LIBRARY.match(path.name)] == []

    search = ["grep", "-rlF", os.environ["CONDA_PREFIX"], root]
    assert subprocess.run(search, capture_output=True, text=True).stdout == ""

    licences = root / "share/doc/spile/licenses"
    assert {"libarrow", "libduckdb", "openssl", "cli11"} < {f.name for f in licences.iterdir()}
    assert all(any(folder.iterdir()) for folder in licences.glob("*/"))
    for line in (licences / "index.tsv").read_text().splitlines():
        name, _, licence, _ = line.split("\t")
        texts = " ".join(
            f.read_text("latin-1") for f in (licences / name).rglob("*") if f.is_file()
        )
        assert "GPL" not in licence or "GENERAL PUBLIC LICENSE" in texts, name
    for name in (
        "spile/abap/.abapgit.xml",
        "spile/spile.service",
        "doc/spile/docs/how-to/install.md",
    ):
        assert (root / "share" / name).is_file()


@pytest.mark.parametrize("section", ["build", "host"])
def test_the_conda_recipe_pins_what_the_environment_does(section):
    recipe = yaml.safe_load((CHECKOUT / "packaging/conda/recipe.yaml").read_text())
    environment = yaml.safe_load((CHECKOUT / "environment.yml").read_text())["dependencies"]
    pinned = [need for need in recipe["requirements"][section] if need.endswith(".*")]
    assert pinned
    assert {need.removesuffix(".*").replace(" ", "=") for need in pinned} <= set(environment)
