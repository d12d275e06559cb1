"""Does what a page of the manual says, with servers on loopback in the place of its hosts."""

import os
import re
import subprocess
import textwrap
from contextlib import ExitStack
from urllib.parse import urlsplit

import yaml
from support.front import closed_port
from support.manual import words
from support.project import SPILE, TIMEOUT_SECONDS
from support.sandbox import ARIBA, PASSWORD, STANDIN_SDK
from support.snowflake import DRIVER

_URL = re.compile(r"\w+://[^\s'\"]+")
_SECRETS = {
    "S4_PASSWORD": PASSWORD,
    "ECC_PASSWORD": PASSWORD,
    "QA_PASSWORD": PASSWORD,
    "ARIBA_SECRET": ARIBA["client_secret"],
    "ARIBA_KEY": ARIBA["api_key"],
}


def parse(text):
    """Every value is text, as it is for spile."""
    return yaml.load(text, yaml.BaseLoader) or {}


def merged(*maps):
    result = {}
    for key, value in (item for each in maps for item in each.items()):
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


def _is_local(url):
    return urlsplit(url).hostname in ("127.0.0.1", "localhost")


def _require_local(settings, env, key=""):
    if isinstance(settings, dict):
        if "://" in str(settings.get("path")):
            assert "endpoint" in settings, f"{settings['path']} is in the cloud"
            assert "auth" not in settings, "this logon is in the cloud"
            assert "tenant_id" not in settings or "authority_url" in settings, "so is this one"
        assert settings.get("type") != "snowflake" or settings.get("driver") == str(DRIVER)
        assert settings.get("via") != "rfc" or settings.get("library") == str(STANDIN_SDK)
        for name, value in settings.items():
            _require_local(value, env, name)
    elif key == "host":
        assert settings == "127.0.0.1", f"{settings} is not this machine"
    elif key.endswith(("url", "endpoint", "proxy", "webhook")):
        url = re.sub(r"^\$\{env:(\w+)\}$", lambda found: env[found[1]], settings)
        assert _is_local(url), f"{url} is not this machine"


class Reader(ExitStack):
    """Finds each block by a text that only it holds. `unread` has those not yet asked for."""

    def __init__(self, page, project, sandbox):
        super().__init__()
        self.page, self.project, self.sandbox = page, project, sandbox
        self.unread = list(page.blocks)
        # In commands, each key gives way to its value.
        self.swaps = {"PASSWORD=...": f"PASSWORD={PASSWORD}"}
        # Should an address slip past the checks, this proxy refuses it.
        nowhere = self.enter_context(closed_port())
        proxies = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy"], nowhere)
        self.env = os.environ | _SECRETS | proxies | {"no_proxy": "127.0.0.1,localhost"}
        self.env["PATH"] = f"{SPILE.parent}:{self.env['PATH']}"
        self.env.pop("SPILE_TOKEN", None)

    def block(self, mark):
        found = [block for block in self.page.blocks if mark in block.text]
        assert len(found) == 1, f"{len(found)} blocks of {self.page.path.name} hold {mark!r}"
        self.unread = [block for block in self.unread if block not in found]
        return found[0]

    def load(self, mark, over=None, under=""):
        """Has spile load a block as it stands, and returns the project with its example hosts.

        A fragment is laid `over` a project, `under` keys such as `sources.s4`.
        """
        text = self.block(mark).text
        for key in reversed(under.split(".") if under else []):
            text = f"{key}:\n{textwrap.indent(text, '  ')}"
        self.project.write(over or text, "loaded/spile.yaml")
        self.project.write(text if over else "", "loaded/spile.page.yaml")
        # This reads and checks every file, and contacts nothing.
        command = ["run", "no_such_job", "--project=loaded", "--profile=page"]
        said = self.project.spile(*command, code=2, env=self.env).stderr
        assert "has no job 'no_such_job'" in said
        return merged(over or {}, parse(text))

    def write(self, *parts, name="spile.yaml"):
        """Writes them as one file, with the sandbox for each source that is not local."""
        content = merged(*parts)
        sandbox = {
            source: {
                key: self.sandbox.url
                for key, url in settings.items()
                if key.endswith("url") and not _is_local(url)
            }
            for source, settings in content.get("sources", {}).items()
        }
        self.project.write(merged(content, {"sources": sandbox} if sandbox else {}), name)

    def copy(self, *parts):
        """Writes a project and runs it. The copy must equal the source."""
        self.write(*parts)
        self.shell("spile run")
        self.shell("spile verify")

    def run(self, mark):
        """The output of each command of a block."""
        return [self.shell(command) for command in self.block(mark).commands()]

    def shell(self, command, code=0):
        """A server is left running, on a free port, and its output is its first line."""
        for old, new in self.swaps.items():
            command = command.replace(old, new)
        assert all(map(_is_local, _URL.findall(command))), f"{command} leaves this machine"
        folder = self.project.folder
        for file in *folder.glob("spile*.yaml"), *folder.glob("spile.d/*.yaml"):
            _require_local(parse(file.read_text()), self.env)
        match words(command):
            case ["export", assignment]:
                name, _, self.env[name] = assignment.partition("=")
                return ""
            case ["spile", "serve", *options]:
                return self._serve(["spile", "serve", *options], usual_port="7745")
            case ["spile-sandbox", *options]:
                return self._serve(["spile-sandbox", *options])
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", command],
            **self._surroundings(),
            timeout=TIMEOUT_SECONDS,
        )
        assert done.returncode == code, f"{command}\n{done.stderr}{done.stdout[:2000]}"
        return done.stdout

    def stop_server(self):
        self._server.terminate()
        said = self._server.communicate()[1]
        assert self._server.returncode == 0, said

    def _serve(self, command, usual_port=None):
        if "--port" in command:
            at = command.index("--port")
            usual_port, command = command[at + 1], command[:at] + command[at + 2 :]
        assert "--host" not in command or "127.0.0.1" in command, "it would listen to the world"
        self._server = self.enter_context(
            subprocess.Popen([*command, "--port", "0"], **self._surroundings())
        )
        self.callback(self._server.kill)
        address = self._server.stdout.readline().strip()
        assert address, self._server.stderr.read()
        self.swaps[f"127.0.0.1:{usual_port}"] = urlsplit(address).netloc
        return address

    def _surroundings(self):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return pipes | {"cwd": self.project.folder, "env": self.env, "encoding": "utf-8"}
