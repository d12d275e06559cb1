"""200,000 nested records from zipped JSON to Parquet, beside a script; then ten times as many."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars

from bench.harness import Failure, Measurement, Report, measure_baseline, measure_first_run
from tests.e2e.support.ariba_server import AribaServer, Page, typed, zipped

RECORDS, IN_FILE, IN_JOB = 200_000, 5_000, 50_000
USER = {"SourceSystem": "string", "UserId": "string", "PasswordAdapter": "string"}
DATES = ["BeginDate", "EndDate", "DueDate", "PlannedStartDate"]
AMOUNTS = ["BaselineSpend", "ActualSaving", "Duration", "TargetSavingsPct"]
SHAPE = {
    "Id": "string",
    "Description": "string",
    "State": "string",
    "Currency": "string",
    "IsTestProject": "boolean",
    "LoadUpdateTime": "date",
    "Owner": USER,
    "AllOwners": [USER],
    "Region": [{"RegionId": "string"}],
    "Commodity": [{"CommodityId": "string", "SourceCommodityDomain": "string"}],
    **{name: {"Day": "date"} for name in DATES},
    **dict.fromkeys(AMOUNTS, "number"),
}


def record(draw: random.Random) -> dict[str, Any]:
    """A sourcing project, whose key is still to be filled in."""

    def user() -> dict[str, str]:
        name = f"buyer{draw.randrange(500)}"
        return {"SourceSystem": "ASM", "UserId": name, "PasswordAdapter": "PasswordAdapter1"}

    def day() -> str:
        return f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}T00:00:00Z"

    commodity = {"CommodityId": str(draw.randrange(10**8)), "SourceCommodityDomain": "unspsc"}
    return {
        "Id": "WS@" + str(draw.getrandbits(60)),
        "Description": f"Tender {draw.randrange(10**6)} for pumps and valves",
        "State": draw.choice(["Active", "Completed", "Cancelled"]),
        "Currency": draw.choice(["USD", "EUR", "CHF"]),
        "IsTestProject": draw.random() < 0.05,
        "LoadUpdateTime": day(),
        "Owner": user(),
        "AllOwners": [{"AllOwners": user()} for _ in range(draw.randint(1, 4))],
        "Region": [{"Region": {"RegionId": draw.choice(["AMER", "APJ", "EMEA"])}}],
        "Commodity": [{"Commodity": commodity}],
        **{name: {"Day": day()} for name in DATES},
        **{name: draw.randrange(10**8) / 100 for name in AMOUNTS},
    }


def copy(realm: AribaServer, files: list[bytes], folder: Path, runs: int) -> Measurement:
    each = IN_JOB // IN_FILE
    realm.pages = [Page(files[at : at + each], IN_JOB) for at in range(0, len(files), each)]
    table = {"from": "2024-01-01", "to": "2024-06-30"}
    jobs = {"spend": {"source": "realm", "tables": {"V": table}}}
    return measure_first_run({"sources": {"realm": realm.source()}, "jobs": jobs}, folder, runs)


def run(report: Report, folder: Path) -> None:
    draw = random.Random(1)
    text = json.dumps([record(draw) for _ in range(IN_FILE)], separators=(",", ":"))
    with ThreadPoolExecutor(2) as pool:
        numbers = range(10 * RECORDS // IN_FILE)
        files = list(pool.map(lambda n: zipped(text.replace("@", f"{n}-")), numbers))
    few = files[: RECORDS // IN_FILE]
    with AribaServer() as realm:
        realm.schema = typed(SHAPE)
        realm.pages = [Page(few, RECORDS)]
        script = measure_baseline("with_zipfile", realm.url, folder / "script")
        spile = copy(realm, few, folder / "spile", runs=3)
        larger = copy(realm, files, folder / "larger", runs=2)

    spend = polars.col("BaselineSpend").cast(polars.Float64).round(2)
    checked = ["Id", "Owner", spend, polars.col("AllOwners").list.len()]
    ours = polars.read_delta(str(folder / "spile/lake/spend/V")).select(checked)
    theirs = polars.read_parquet(folder / "script/records.parquet").select(checked)
    if ours.sort("Id").rows() != theirs.sort("Id").rows():
        raise Failure("spile and the script differ")
    # Every file holds the same records under other keys.
    totals = [polars.len(), polars.col("Id").n_unique(), polars.col("BaselineSpend").sum()]
    once, tenfold = (
        polars.scan_delta(str(folder / name / "lake/spend/V")).select(totals).collect().row(0)
        for name in ("spile", "larger")
    )
    if tenfold != tuple(10 * total for total in once):
        raise Failure(f"rows, keys and spend are {tenfold}, not ten times {once}")

    report.figure("zipfile + json + pyarrow", script, RECORDS)
    report.figure("spile", spile, RECORDS)
    report.figure(f"spile, {10 * RECORDS:,} records", larger, 10 * RECORDS)
    report.at_least("times as fast as the script", script.seconds / spile.seconds, 3)
    report.growth(spile, larger)
