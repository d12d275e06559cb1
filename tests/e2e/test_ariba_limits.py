"""Files as large as Ariba makes them, bombs, and texts that are cut within a character."""

import io
import json
import os
import zipfile

import polars
import pytest
from support.ariba_server import Page, Reply, page, typed, zipped

TABLE = "spend.V"


def configure(project, realm, **table):
    settings = {"from": "2024-07-01", "to": "2024-07-31"} | table
    job = {"source": "ariba", "tables": {"V": settings}}
    project.write({"sources": {"ariba": realm.source()}, "jobs": {"spend": job}})


def wide_file(count, width, last=b"]"):
    """So many records with a text of that width, as a streaming writer zips them."""
    archive = io.BytesIO()
    with (
        zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as writer,
        writer.open("records.txt", "w", force_zip64=True) as file,
    ):
        for n in range(count):
            file.write(b'%c{"Id":"%d","Text":"%s"}' % (b"[,"[n > 0], n, b"x" * width))
        file.write(last)
    return archive.getvalue()


def copied_ids(project):
    ids = polars.scan_delta(str(project.path(TABLE))).select("Id").collect()["Id"]
    return sorted(map(int, ids))


def test_a_file_of_50000_wide_records_is_read_in_less_memory_than_its_text(project, realm):
    realm.schema = typed({"Id": "string", "Text": "string"})
    realm.pages = [Page([wide_file(50_000, 12_000)], 50_000)]
    configure(project, realm)
    run = project.start("run")
    _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, run.stderr.read()
    assert usage.ru_maxrss * 1024 < 50_000 * 12_000
    assert copied_ids(project) == list(range(50_000))


def test_a_run_that_fails_within_a_file_goes_on_without_doubling_rows(project, realm):
    realm.schema = typed({"Id": "string", "Text": "string"})
    configure(project, realm, key=[], mode="full")
    realm.pages = [Page([wide_file(40, 2**20, last=b",")], 40)]
    assert "cut short" in project.run(code=1)[TABLE]["error"]
    realm.pages = [Page([wide_file(40, 2**20)], 40)]
    project.run()
    assert (copied_ids(project), len(realm.seen("submit"))) == (list(range(40)), 1)


def test_no_row_of_a_large_file_is_kept_if_its_checksum_is_wrong(project, realm):
    realm.schema = typed({"Id": "string", "Text": "string"})
    configure(project, realm)
    archive = bytearray(wide_file(40, 2**20))
    archive[archive.rindex(b"PK\1\2") + 16] ^= 1
    realm.pages = [Page([bytes(archive)], 40)]
    assert "checksum" in project.run(code=1)[TABLE]["error"]
    realm.pages = [page([{"Id": str(n)} for n in range(100, 140)])]
    project.run()
    assert copied_ids(project) == list(range(100, 140))


def test_an_archive_with_zip64_records(project, realm, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    archive = wide_file(3, 1)
    realm.pages = [Page([archive[:-6] + b"\xff\xff\xff\xff\0\0"], 3)]
    configure(project, realm)
    project.run()
    assert copied_ids(project) == [0, 1, 2]


HALVES = {"escaped": rb"\ud83d", "raw": b"\xed\xa0\xbd"}


@pytest.mark.parametrize("half", HALVES)
def test_half_a_character_is_rescued(project, realm, half):
    realm.schema = typed({"Id": "string", "Note": "string", "N": "number", "Tags": ["string"]})
    realm.schema["description"] = "cut \ud83d"
    text = rb'[{"Id":"a","Note":"Danke @","N":"@","Tags":["\ud83d\ude00","\ude00@"],"New":"@"}]'
    realm.pages = [Page([zipped(text.replace(b"@", HALVES[half]))], 1)]
    configure(project, realm)
    project.run()
    (row,) = project.read(TABLE)
    assert (row["Id"], row["Note"], row["N"], row["Tags"]) == ("a", None, None, ["😀", None])
    assert json.loads(row["_rescued"]) == {
        "Note": r"Danke \ud83d",
        "N": r"\ud83d",
        "Tags[2]": r"\ude00\ud83d",
        "New": r"\ud83d",
    }


def test_half_a_character_never_makes_two_keys_one(project, realm):
    realm.pages = [page([{"Id": "a\ud83d"}, {"Id": "a\ud83e"}])]
    configure(project, realm)
    error = project.run(code=1)[TABLE]["error"]
    assert r"column Id holds 'a\ud83d', with half a character" in error


def test_half_a_character_does_not_end_a_lookup_early(project, realm):
    realm.schema = typed({"Id": "string", "Note": "string"})
    pages = {
        None: {"Records": [{"Id": "a", "Note": "\ud83d"}], "PageToken": "p2"},
        "p2": {"Records": [{"Id": "b"}]},
    }
    realm.intercept = lambda call: (
        Reply(pages[call.query.get("pageToken")]) if call.kind == "records" else None
    )
    configure(project, realm)
    found = project.spile("lookup", "ariba", "SELECT Id FROM V LIMIT 2", "--format", "json")
    assert json.loads(found.stdout) == [{"Id": "a"}, {"Id": "b"}]
