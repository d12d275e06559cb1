"""Delta tables in object stores: every command works there, and fetches only what it needs."""

import random
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pytest
from deltalake import write_deltalake
from support.lake import Source, sql
from support.store_proxy import StoreProxy
from support.truth import assert_mirrors, orders

FILES, ROWS = 4, 5000
TABLE = "lake/sales/S"


@pytest.fixture
def proxy(bucket):
    with StoreProxy(bucket.server) as running:
        yield running


def deliver(project, bucket, proxy, **settings):
    lake = {"type": "delta"} | bucket.settings(via=proxy.url) | settings
    project.write({"destinations": {"lake": lake}}, "spile.d/lake.yaml")


def cache(project):
    return project.folder / ".spile/cache"


def cached_bytes(project):
    return sum(file.stat().st_blocks * 512 for file in cache(project).iterdir())


def write_table(bucket, folder, tables):
    """Has `deltalake` write a file for each Arrow table, and returns their names in order."""
    names = []
    for table in tables:
        write_deltalake(folder, table, mode="append")
        names += {file.name for file in folder.glob("*.parquet")} - set(names)
    for file in folder.rglob("*.*"):
        bucket.put(f"{TABLE}/{file.relative_to(folder)}", file.read_bytes())
    return names


@pytest.fixture
def files(project, bucket, proxy, tmp_path):
    """The files of `sales.S`, of about 1 MB each. They hold ascending ranges of K."""
    noise = random.Random(1)

    def table(number):
        keys = pyarrow.array(range(number * ROWS, (number + 1) * ROWS), pyarrow.int32())
        texts = [noise.randbytes(100).hex() for _ in range(ROWS)]
        return pyarrow.table({"K": keys, "Text": texts, "N": pyarrow.array([1] * ROWS, "int32")})

    project.write("sources: {}")
    deliver(project, bucket, proxy)
    return write_table(bucket, tmp_path / "table", map(table, range(FILES)))


def test_a_copy_is_merged_verified_and_maintained(project, sandbox, bucket, proxy):
    project.configure(sandbox.url, {"orders": orders(watermark="LastChangeDateTime")})
    deliver(project, bucket, proxy)
    project.run()
    sandbox.change(insert=3, update=4, delete=5)
    entry = project.run()["orders"]
    assert (entry["inserted"], entry["updated"], entry["deleted"]) == (3, 4, 5)
    assert proxy.take_fetches() == {}, "what it has written, it has in its cache"

    shutil.rmtree(project.folder / ".spile")
    project.spile("verify", "--rows")
    assert sql(project, "SELECT count(*) FROM sales.orders_deleted") == [["5"]]
    before = bucket.names("lake/sales/orders/part-")
    project.spile("maintain", "--retain", "0", "--force")
    assert len(bucket.names("lake/sales/orders/part-")) < len(before)
    assert_mirrors(bucket.read_delta("lake/sales/orders").to_dicts(), sandbox)


def test_a_failed_load_resumes_from_its_parts_in_the_store(project, sandbox, bucket, proxy):
    project.configure(sandbox.url, {"orders": orders()}, page_size=100, retries=0)
    deliver(project, bucket, proxy)
    sandbox.faults(fail_after_rows=1600, fail_status=503)
    project.run(code=1)
    sandbox.clear_faults()
    sandbox.reset_stats()
    shutil.rmtree(cache(project))
    project.run()
    assert sandbox.stats()["rows"] < 1000
    assert_mirrors(bucket.read_delta("lake/sales/orders").to_dicts(), sandbox)


def test_a_query_fetches_only_its_files_and_columns_and_only_once(project, bucket, proxy, files):
    size = min(bucket.sizes(f"{TABLE}/part-").values())
    assert sql(project, "SELECT sum(K), sum(N) FROM sales.S") == [
        [str(sum(range(FILES * ROWS))), str(FILES * ROWS)]
    ]
    fetched = proxy.take_fetches()
    assert set(fetched) == set(files) and max(fetched.values()) < size / 5

    query = f"SELECT length(Text) FROM sales.S WHERE K = {ROWS + 7}"
    assert sql(project, query) == [["200"]]
    assert set(proxy.take_fetches()) == {files[1]}
    assert sql(project, query) == [["200"]]
    assert proxy.take_fetches() == {}


def test_a_merge_fetches_only_the_file_with_its_key(project, bucket, proxy, files):
    changed = {"K": 2 * ROWS + 1, "Text": "new", "N": 2}
    columns = {"K": "Int32", "Text": "String", "N": "Int32"}
    with Source(project) as source:
        source.merge(columns, [], "N")  # The first run compares all of an adopted table.
        shutil.rmtree(cache(project), ignore_errors=True)
        proxy.take_fetches()
        source.offer(columns, [changed], watermark="N", deletes="keep")
        entry = project.run()["S"]
    assert entry["updated"] == 1
    assert set(proxy.take_fetches()) == {files[2]}
    table = bucket.read_delta(TABLE)
    assert table.height == FILES * ROWS
    assert table.filter(N=2).select(*changed).to_dicts() == [changed]


def test_the_cache_keeps_to_its_size_among_racing_queries(project, bucket, proxy, files):
    deliver(project, bucket, proxy, cache_mb=2)
    query = "SELECT count(DISTINCT Text), max(K), max(N) FROM sales.S"
    racers = [project.start("sql", "--format", "csv", query) for _ in range(3)]
    for racer in racers:
        assert racer.communicate()[0].splitlines()[1] == f"{FILES * ROWS},{FILES * ROWS - 1},1"
    assert 0 < cached_bytes(project) <= 2 << 20


def test_the_cache_never_stands_in_for_a_changed_or_missing_file(project, bucket, proxy, files):
    query = "SELECT min(K), min(Text), min(N) FROM sales.S"
    assert sql(project, query)[0][0] == "0"
    bucket.put(f"{TABLE}/{files[0]}", bucket.get(f"{TABLE}/{files[1]}"))
    assert sql(project, query)[0][0] == str(ROWS)
    bucket.delete(f"{TABLE}/{files[0]}")
    assert files[0] in project.spile("sql", query, code=1).stderr


def test_each_type_of_bound_keeps_just_the_files_that_may_match(project, minio, tmp_path):
    def table(number):
        return pyarrow.table(
            {
                "K": [number],
                "Text": ["abc"[number] + "z" * 70],
                "Sum": pyarrow.array([Decimal(number) + Decimal("0.25")], pyarrow.decimal128(9, 2)),
                "Day": [date(2024, 1, 1 + number)],
                "At": [datetime(2024, 1, 1, number, 0, 0, 700, UTC)],
                "Gap": pyarrow.array([None if number else 1], "int32"),
            }
        )

    bucket = minio.bucket()
    files = write_table(bucket, tmp_path / "table", map(table, range(3)))
    project.write("sources: {}")
    with StoreProxy(minio) as proxy:
        deliver(project, bucket, proxy, cache_mb=0)
        for condition, keys in {
            "K IN (0, 2)": [0, 2],
            "K > 7": [],
            "Text LIKE 'bz%'": [1],
            f"Text >= 'b{'z' * 70}'": [1, 2],
            "Sum < 1.251 AND Sum > 1.249": [1],
            "Day <= '2024-01-02'": [0, 1],
            "\"At\" > '2024-01-01 02:00:00.0005'": [2],
            "Gap IS NULL": [1, 2],
            "Gap IS NOT NULL OR K = 2": [0, 2],
        }.items():
            found = sql(project, f"SELECT K FROM sales.S WHERE {condition} ORDER BY K")
            assert found == [[str(key)] for key in keys], condition
            assert set(proxy.take_fetches()) == {files[key] for key in keys}, condition
