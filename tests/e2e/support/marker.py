"""A marker to plant in secrets, a server that echoes them, and the search for them."""

import base64
import json
from urllib.parse import quote, quote_plus, unquote
from xml.sax.saxutils import escape

import duckdb
import pyarrow.parquet
from support.front import Reply

MARKER = "Zq7Xv9Kw"


def word(name):
    """A value that may stand in a host name or a path."""
    return f"{MARKER}{name}{MARKER}"


def secret(name):
    """A value that each encoding changes. Either half holds the marker."""
    return f'{MARKER}/+ "<é{name}>{MARKER}'


def _base64(text):
    return base64.b64encode(text.encode()).decode()


def _json_error(text):
    body = json.dumps({"error": {"code": "E", "message": {"value": text}}}).replace("/", "\\/")
    return body, "application/json"


def _xml_error(text, layout="<error><code>E</code><message>{}</message></error>"):
    return layout.format(escape(text, {'"': "&#34;"})), "application/xml"


def as_a_store(text):
    return _xml_error(text, "<Error><Code>E</Code><Message>{}</Message></Error>")


ECHOES = {
    "plain": lambda text: (text, "text/plain"),
    "decoded": lambda text: _json_error(unquote(text)),
    "encoded again": lambda text: (quote(text), "text/plain"),
    "as a form": lambda text: (quote_plus(unquote(text)).upper(), "text/plain"),
    "json in text": lambda text: (json.dumps(unquote(text)), "text/plain"),
    "xml": lambda text: _xml_error(unquote(text)),
    "base64": lambda text: (_base64(text), "text/plain"),
}


def echo(request, how=ECHOES["plain"], status=400):
    """An error that repeats the request's URL and logon."""
    said = [request.target]
    for name, value in request.headers.items():
        if name.lower().endswith(("authorization", "apikey", "token", "cookie")):
            scheme, _, rest = value.partition(" ")
            said.append(base64.b64decode(rest).decode() if scheme == "Basic" else value)
    if b"client_secret" in request.body:
        said.append(request.body.decode())
    body, kind = how(" ".join(["echo", *said]))
    return Reply(status, body, {"Content-Type": kind})


def _forms(value):
    """In lower case: as it is, URL-encoded, and in Base64 at each offset."""
    cores = [
        _base64(" " * offset + cased)[first : (len(value) + offset) * 4 // 3]
        for offset, first in enumerate([0, 2, 3])
        for cased in (value, value.lower())
    ]
    return [form.lower().encode() for form in (value, quote(value, safe=""), *cores)]


def _decoded(name, content):
    """Compressed formats as text."""
    if name.endswith(".parquet") and content[4:].endswith(b"PAR1"):  # A kill may cut one short.
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        return content + repr((file.read().to_pylist(), file.metadata.metadata)).encode()
    return content


def files_below(folder):
    """The content of each file, and the rows of each DuckDB database, by relative path."""
    found = {}
    for file in folder.rglob("*"):
        name = str(file.relative_to(folder))
        found[name] = file.read_bytes() if file.is_file() else b""
        if file.suffix == ".duckdb" and found[name]:
            with duckdb.connect(file, read_only=True) as database:
                found[name] += repr(rows_of(database)).encode()
    return found


def rows_of(database):
    tables = database.execute("SELECT schema_name, table_name, comment FROM duckdb_tables()")
    return [
        (comment, database.execute(f'FROM "{schema}"."{table}"').to_arrow_table().to_pylist())
        for schema, table, comment in tables.fetchall()
    ]


def leaks(contents, *others, marker=MARKER):
    """Where the marker or one of `others` shows, in the names or bytes of `contents`."""
    forms = [form for value in (marker, *others) for form in _forms(value)]
    found = {}
    for name, content in contents.items():
        text = (name.encode() + b"\n" + _decoded(name, content)).lower()
        for form in forms:
            if (at := text.find(form)) >= 0:
                found[name] = text[max(at - 100, 0) : at + 100]
    return found
