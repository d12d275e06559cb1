import type { PastRun, TableState } from "../api/types";
import { capitalise, formatCount, formatSeconds, plural } from "../lib/format";
import { lastPart } from "../lib/names";
import { href } from "../lib/route";
import { RemedyButton } from "../run/remedy_button";
import { When } from "../shell/project";
import { LinkButton } from "../ui/button";
import { StatusBadge } from "../ui/status";

export function TableHead() {
  return (
    <thead>
      <tr>
        <th>Table</th>
        <th>State</th>
        <th className="end">Rows</th>
        <th className="wide-only spaced">Data as of</th>
        <th className="wide-only">All rows compared</th>
        <th className="wide-only">Last run</th>
        <th className="wide-only">Next run</th>
        <th className="wide-only">
          <span className="unseen">Query</span>
        </th>
      </tr>
    </thead>
  );
}

function describeRun({ status, how, read, seconds }: PastRun): string {
  if (status !== "ok") return status;
  return `${how} · ${plural(read, "row")} · ${formatSeconds(seconds ?? 0)}`;
}

function remarksOn(table: TableState): string[] {
  const { state, problems, last_run, unfinished_rows, cut_at, running, awaiting_backfill } = table;
  // The badge says all there is.
  if (state === "never" && !last_run) return [];
  const remarks = [...problems];
  if (awaiting_backfill.length > 0)
    remarks.push(`New columns await a backfill: ${awaiting_backfill.join(", ")}.`);
  if (unfinished_rows > 0 && !running) {
    remarks.push(`The next run resumes after ${plural(unfinished_rows, "row")}.`);
  }
  if (cut_at) remarks.push(`No whole copy: max_rows ended the read at ${plural(cut_at, "row")}.`);
  return [...remarks, ...table.advice];
}

function Compared({ table: { compared_at, comparable, missed } }: { table: TableState }) {
  return (
    <>
      <When moment={compared_at} />
      {!comparable && <div className="small muted">Only by a reload</div>}
      {missed > 0 && <div className="small muted">Found {plural(missed, "missed change")}</div>}
    </>
  );
}

export function TableRow({ table }: { table: TableState }) {
  const remarks = remarksOn(table);
  const remedy = table.remedy ?? (table.awaiting_backfill.length > 0 ? "backfill" : null);
  return (
    <>
      <tr className={remarks.length > 0 ? "has-remarks" : ""}>
        <th scope="row" className="table-name">
          {lastPart(table.table)}
        </th>
        <td>
          <StatusBadge status={table.running ? "running" : table.state} />
        </td>
        <td className="end">{table.rows === null ? "–" : formatCount(table.rows)}</td>
        <td className="wide-only spaced">
          <When moment={table.as_of} />
        </td>
        <td className="wide-only">
          <Compared table={table} />
        </td>
        <td className="wide-only muted">{table.last_run ? describeRun(table.last_run) : "–"}</td>
        <td className="wide-only">
          <When moment={table.next_run} />
        </td>
        <td className="wide-only end">
          {table.rows !== null && (
            <LinkButton
              kind="quiet"
              icon="sql"
              aria-label={`Query ${table.table}`}
              href={href("sql", table.table)}
            />
          )}
        </td>
      </tr>
      {remarks.length > 0 && (
        <tr>
          <td colSpan={8} className={`remarks toned ${table.state === "failed" ? "bad" : "warn"}`}>
            <div className="row">
              <span className="grow">{remarks.map(capitalise).join("\n")}</span>
              {!table.running && (
                <RemedyButton
                  table={table.table}
                  remedy={remedy}
                  failed={{ full: table.last_run?.full }}
                />
              )}
            </div>
          </td>
        </tr>
      )}
    </>
  );
}
