"""An OData service whose every answer a test writes itself."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

SAMPLE_ROWS = 10

# v4 metadata with every kind of type: the set S, the view V and the function Top.
V4_METADATA = """<edmx:Edmx Version="4.0" xmlns:edmx="urn:e"><edmx:DataServices>
  <Schema Namespace="com.n" Alias="A">
  <EnumType Name="Tone"><Member Name="Red"/></EnumType>
  <TypeDefinition Name="Money" UnderlyingType="Edm.Decimal" Precision="9" Scale="2"/>
  <EntityType Name="T"><Key><PropertyRef Name="K"/></Key>
    <Property Name="K" Type="Edm.Guid"/><Property Name="Day" Type="Edm.Date"/>
    <Property Name="At" Type="Edm.TimeOfDay"/><Property Name="For" Type="Edm.Duration"/>
    <Property Name="Sum" Type="Edm.Decimal" Precision="30" Scale="variable"/>
    <Property Name="Fee" Type="A.Money"/><Property Name="Tone" Type="A.Tone"/>
    <Property Name="Raw" Type="Edm.Binary"/><Property Name="Far" Type="Edm.Double"/>
    <Property Name="Tags" Type="Collection(Edm.String)"/>
    <Property Name="Spot" Type="Edm.GeographyPoint"/><Property Name="Scan" Type="Edm.Stream"/>
  </EntityType>
  <EntityType Name="P"><Key><PropertyRef Name="Year"/></Key>
    <Property Name="Year" Type="Edm.Int32"/>
    <NavigationProperty Name="Set" Type="Collection(A.T)" ContainsTarget="true"/></EntityType>
  <Function Name="Top"><Parameter Name="Who" Type="Edm.String" Nullable="false"/>
    <ReturnType Type="Edm.Int64"/></Function>
  <EntityContainer Name="C"><EntitySet Name="S" EntityType="A.T"/>
    <EntitySet Name="V" EntityType="A.P"/><FunctionImport Name="Top" Function="A.Top"/>
  </EntityContainer>
  <Annotations Target="A.C/S"><Annotation Term="Cap.FilterRestrictions"><Record>
    <PropertyValue Property="NonFilterableProperties"><Collection><PropertyPath>Day</PropertyPath>
    </Collection></PropertyValue></Record></Annotation></Annotations>
  </Schema></edmx:DataServices></edmx:Edmx>"""


@dataclass
class Request:
    target: str
    path: str
    query: dict
    headers: dict

    @property
    def name(self):
        return self.path.removeprefix("/svc/")


@dataclass
class Reply:
    body: bytes | str | dict = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def edmx(properties, *, key=("K",), set_attributes="", types="", entries=""):
    """v2 metadata with the set S. `properties` maps a name to its Edm type and attributes."""
    columns = ""
    for name, kind in properties.items():
        edm, _, attributes = kind.partition(" ")
        edm = edm if "." in edm else f"Edm.{edm}"
        columns += f'<Property Name="{name}" Type="{edm}" {attributes}/>'
    refs = "".join(f'<PropertyRef Name="{name}"/>' for name in key)
    return f"""<edmx:Edmx Version="1.0" xmlns:edmx="urn:edmx" xmlns:sap="urn:sap" xmlns:m="urn:m">
      <edmx:DataServices><Schema Namespace="N">
        <EntityType Name="T"><Key>{refs}</Key>{columns}</EntityType>{types}
        <EntityContainer Name="C" m:IsDefaultEntityContainer="true">
          <EntitySet Name="S" EntityType="N.T" {set_attributes}/>{entries}
        </EntityContainer></Schema></edmx:DataServices></edmx:Edmx>"""


def page(rows, **links):
    """A v2 JSON page. `next="..."` becomes `__next`."""
    return {"d": {"results": rows} | {f"__{name}": link for name, link in links.items()}}


class ODataServer:
    """`answer` maps a Request to a Reply or a body; None is a 404. `$count` is 404 unless given."""

    def __init__(self):
        self.metadata = ""
        self.answer = lambda request: None
        self.count = None
        self.requests = []
        service = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                url = urlsplit(self.path)
                query = dict(parse_qsl(url.query, keep_blank_values=True))
                reply = service._reply(Request(self.path, unquote(url.path), query, self.headers))
                body = json.dumps(reply.body) if isinstance(reply.body, dict) else reply.body
                body = body.encode() if isinstance(body, str) else body
                self.send_response(reply.status)
                for name, value in (reply.headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/svc"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def serve(self, metadata, answer, count=None):
        """`answer` may also be one fixed reply, and `count` a number or a function."""
        self.metadata, self.count = metadata, count
        self.answer = answer if callable(answer) else lambda request: answer

    def data_requests(self):
        return [r for r in self.requests if not r.path.endswith(("$metadata", "$count"))]

    def reads(self):
        """The requests for rows, less those for a sample, by which spile tries a service out."""
        return [r for r in self.data_requests() if r.query.get("$top") != str(SAMPLE_ROWS)]

    def _reply(self, request):
        self.requests.append(request)
        if request.path.endswith("$metadata"):
            return Reply(self.metadata)
        if request.path.endswith("$count"):
            count = self.count(request) if callable(self.count) else self.count
            return Reply(status=404) if count is None else Reply(str(count))
        reply = self.answer(request)
        if reply is None:
            return Reply(status=404)
        return reply if isinstance(reply, Reply) else Reply(reply)
