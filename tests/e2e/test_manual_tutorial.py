"""The README and the tutorial, followed as they stand."""

import json
from decimal import Decimal

from support.manual_examples import follows, rows, totals
from support.manual_examples import reader as reader
from support.manual_examples import sandbox as sandbox
from support.manual_reader import merged, parse
from support.project import CHECKOUT


@follows("README")
def test_readme(reader, project, sandbox):
    build, export, demo = reader.block("spile demo").commands()
    assert build.startswith("./dev build")  # `./dev test` has done that.
    script = ["PATH=/bin", f"cd '{CHECKOUT}'", export, "cd -", demo]
    assert "values agree" in reader.shell("\n".join(script))

    reader.shell("spile init")
    starter = parse((project.folder / "spile.yaml").read_text())
    assert merged(starter, reader.load("sources:")) == starter
    reader.write(starter)
    *_, answer, verified, address = reader.run("spile check")
    assert {currency: Decimal(total) for currency, total in rows(answer)} == totals(sandbox)
    assert all(str(total) in verified for total in totals(sandbox).values())
    assert address.startswith("http://127.0.0.1:")


@follows("tutorial")
def test_tutorial(reader, project):
    [url] = reader.run("spile-sandbox")
    text = reader.block("sources:").text.replace("http://127.0.0.1:8000", url)
    project.write(text)
    del reader.env["S4_PASSWORD"]
    *_, listed, described = reader.run("spile list")
    assert "API_SALES_ORDER_SRV" in listed and "LastChangeDateTime" in described

    first, sums = reader.run("GROUP BY ALL")
    assert rows(first)[0][2:5] == ["full", "2,000", "2,000"]
    assert "EUR" in dict(rows(sums))

    change, second, deleted = reader.run("sandbox/change")
    assert rows(second)[0][2] == "incremental" and rows(second)[0][4:7] == ["5", "20", "2"]
    assert sorted(order for order, _ in rows(deleted)) == sorted(json.loads(change)["deleted"])

    verified, status = reader.run("spile verify")
    assert "totals agree" in verified and "2,003" in status

    ecc = reader.block("type: abap").text.replace("http://127.0.0.1:8000", url)
    project.write(text.replace("sources:\n", f"sources:\n{ecc}"))
    *_, verdict, balance = reader.run("spile model init")
    assert verdict == "No problems.\n"
    account, debit, credit = rows(balance)[-1]
    assert account == "NULL" and Decimal(debit) == -Decimal(credit) > 0

    [address] = reader.run("spile serve")
    assert "#token=" in address
