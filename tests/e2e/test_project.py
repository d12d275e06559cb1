"""The project file, as the real program reads it."""

import json

import pytest

ORDERS = {"orders": {"service": "API_SALES_ORDER_SRV", "object": "A_SalesOrder"}}


def text_of(url, password="sandbox", table="{}"):
    return f"""\
sources:
  s4:
    type: odata
    url: {url}
    client: 100
    user: EXTRACT
    password: {password}
jobs:
  sales:
    source: s4
    defaults: {{service: API_SALES_ORDER_SRV}}
    tables:
      A_SalesOrder: {table}
"""


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("{watermrak: X}", "unknown key 'watermrak'; did you mean watermark?"),
        ("{mode: full, watermark: X}", "contradicts `mode: full`"),
        ("{where: SalesOrder = = 1}", "'where'"),
        ("{where: '${env:UNSET_CONDITION}'}", "UNSET_CONDITION"),
    ],
)
def test_a_fault_names_its_place_and_changes_nothing(project, sandbox, table, message):
    project.write(text_of(sandbox.url, table=table))
    error = project.spile("run", code=2).stderr
    assert "spile.yaml:13: " in error
    assert message in error
    assert sandbox.stats()["requests"] == 0
    assert [path.name for path in project.folder.iterdir()] == ["spile.yaml"]


def test_a_folder_without_a_project_says_what_to_do(project):
    assert "spile init" in project.spile("run", code=2).stderr
    project.write("", "spile.yml")
    assert "rename spile.yml" in project.spile("run", code=2).stderr


def test_a_password_is_needed_only_to_reach_the_source(project, sandbox):
    project.write(text_of(sandbox.url, password="${env:TEST_S4_PASSWORD}"))
    assert "TEST_S4_PASSWORD, which is not set" in project.spile("run", code=2).stderr
    assert "is empty" in project.spile("run", code=2, env={"TEST_S4_PASSWORD": ""}).stderr
    assert sandbox.stats()["requests"] == 0

    project.spile("run", env={"TEST_S4_PASSWORD": "sandbox"})
    sandbox.reset_stats()
    project.spile("sql", "FROM sales.A_SalesOrder LIMIT 1")
    project.spile("status", "--check")
    project.spile("history")
    project.spile("position", "show", "sales.A_SalesOrder")
    project.spile("maintain")
    assert sandbox.stats()["requests"] == 0


def test_files_as_windows_saves_them_work(project, sandbox):
    text = text_of(sandbox.url, password="${file:secrets/s4}")
    project.write("\ufeff" + text.replace("\n", "\r\n"))
    project.write("\ufeffsandbox\r\n", "secrets/s4")
    assert project.run()["A_SalesOrder"]["inserted"] == 2000


def test_a_rejected_password_is_in_no_output_and_no_file(project, sandbox):
    project.write(text_of(sandbox.url, password="${env:TEST_S4_PASSWORD}"))
    env = {"TEST_S4_PASSWORD": "not-the-p4ssword"}
    written = ""
    for command in (["run"], ["run", "--json"], ["check"], ["check", "--json"], ["history"]):
        done = project.spile(*command, code=0 if command == ["history"] else 77, env=env)
        written += done.stdout + done.stderr
    written += "".join(path.read_text() for path in project.folder.rglob("*") if path.is_file())
    assert "p4ssword" not in written


def test_further_files_add_to_the_project(project, sandbox):
    project.configure(sandbox.url, ORDERS)
    tables = {"API_BUSINESS_PARTNER.A_Customer": None}
    project.write({"jobs": {"master-data": {"source": "s4", "tables": tables}}}, "spile.d/a.yaml")
    assert list(project.run()) == ["sales.orders", "master_data.API_BUSINESS_PARTNER_A_Customer"]


def test_a_profile_has_its_own_tables_and_history(project, sandbox):
    project.configure(sandbox.url, ORDERS)
    overlay = {"orders": {"where": "SalesOrder = '0000000001'"}}
    project.write({"jobs": {"sales": {"tables": overlay}}}, "spile.qa.yaml")
    project.run()
    assert project.run("--profile", "qa")["orders"]["inserted"] == 1

    assert len(project.read("orders")) == 2000
    assert (project.folder / "lake-qa/sales/orders/_delta_log").is_dir()
    counted = project.spile("--profile=qa", "sql", "SELECT count(*) n FROM sales.orders", "--json")
    assert json.loads(counted.stdout) == [{"n": 1}]
    history = json.loads(project.spile("history", "--json", "--profile", "qa").stdout)
    assert [run["inserted"] for run in history] == [1]
    assert "did you mean qa?" in project.spile("run", "--profile", "aq", code=2).stderr
    project.spile("run", "--profile", "", code=2)


def test_profiles_share_a_blocked_logon(project, sandbox):
    project.configure(sandbox.url, ORDERS, password="wrong-password")
    project.write("", "spile.qa.yaml")
    project.run(code=77)
    project.run("--profile", "qa", code=77)
    assert sandbox.stats()["failed_logons"] == 1


def run_example(project, sandbox, text):
    project.write(text.replace("https://erp.example.com", sandbox.url))
    return project.run(env={"S4_PASSWORD": "sandbox"})


def test_init_writes_a_project_that_runs(project, sandbox):
    project.spile("init")
    tables = run_example(project, sandbox, (project.folder / "spile.yaml").read_text())
    assert tables["A_SalesOrderItem"]["inserted"] == len(sandbox.rows("A_SalesOrderItem"))


def test_init_never_overwrites(project):
    project.write("# mine\n")
    assert "already exists" in project.spile("init", code=2).stderr
    assert (project.folder / "spile.yaml").read_text() == "# mine\n"
