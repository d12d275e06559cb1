"""A long read forgets its keys, and must still know a row that comes again."""

import polars
from support.odata_server import ODataServer, edmx, page

ROWS = 45_000


def test_a_forgotten_row_that_comes_again_is_kept_once(project):
    first = page([{"K": key} for key in range(ROWS)], next="S?$skiptoken=2")
    second = page([{"K": ROWS}, {"K": 7}])
    with ODataServer() as service:
        service.serve(edmx({"K": "Int32"}), lambda r: second if "$skiptoken" in r.query else first)
        project.configure(service.url, {"S": {}})
        project.run()
    keys = polars.read_delta(str(project.path("S")))["K"]
    assert keys.sort().to_list() == list(range(ROWS + 1))
