"""A stand-in for Microsoft Entra, and a way into Azurite for its tokens."""

import json
from contextlib import contextmanager
from urllib.parse import parse_qs

from support.front import Authority, Front, Reply
from support.store_proxy import StoreProxy
from support.stores import Azurite


@contextmanager
def service_principal(azurite, bucket, folder):
    """A store's settings. The token server is ours, and a proxy exchanges its token for a SAS."""
    authority = Authority(folder)
    sas = bucket.limited()["sas_token"]

    def issue(request):
        form = parse_qs(request.body.decode())
        assert request.target == "/acme/oauth2/v2.0/token"
        assert form["scope"] == ["https://storage.azure.com/.default"]
        if (form["client_id"], form["client_secret"]) != (["loader"], ["right&secret"]):
            return Reply(401, json.dumps({"error": "invalid_client"}))
        return Reply(200, json.dumps({"access_token": "the-token", "expires_in": 3600}))

    def admit(request):
        if request.headers["Authorization"] != "Bearer the-token":
            return Reply(401)
        del request.headers["Authorization"]
        if origin := request.headers["x-ms-copy-source"]:
            assert request.headers["x-ms-copy-source-authorization"] == "Bearer the-token"
            request.headers.replace_header("x-ms-copy-source", f"{origin}?{sas}")
        request.target += ("&" if "?" in request.target else "?") + sas
        return None

    tls = authority.server()
    with Front(azurite, issue, tls) as entra, StoreProxy(azurite, tls) as proxy:
        proxy.script = admit
        settings = bucket.settings(via=proxy.url) | {"account_key": None, "tenant_id": "acme"}
        settings |= {"path": f"abfss://{bucket.name}@{Azurite.ACCOUNT}.dfs.example/lake"}
        settings |= {"client_id": "loader", "authority_url": entra.url}
        settings |= {"ca_file": authority.certificate}
        yield settings | {"client_secret": "right&secret"}
