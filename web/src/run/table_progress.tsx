import type { RunTable, Start } from "../api/types";
import { capitalise, formatCount, formatSeconds, plural } from "../lib/format";
import { href } from "../lib/route";
import { LinkButton } from "../ui/button";
import { Notice } from "../ui/notice";
import { StatusBadge } from "../ui/status";
import { RemedyButton } from "./remedy_button";
import { Rescued } from "./rescued";
import { VerificationView } from "./verification";

function Progress({
  table: { table, rows, expected, rows_per_second, step },
}: {
  table: RunTable;
}) {
  const facts = [
    expected ? `${formatCount(rows)} of ${plural(expected, "row")}` : plural(rows, "row"),
    `${formatCount(rows_per_second)} a second`,
  ];
  if (expected && expected > rows && rows_per_second > 0) {
    facts.push(`about ${formatSeconds(Math.ceil((expected - rows) / rows_per_second))} left`);
  }
  return (
    <>
      <progress aria-label={table} max={expected || 1} value={expected ? rows : undefined} />
      <div className="row small">
        <span className="grow">{capitalise(step || (rows > 0 ? "reading" : "starting"))}</span>
        <span className="muted">{facts.join(" · ")}</span>
      </div>
    </>
  );
}

function Report({ report }: { report: NonNullable<RunTable["report"]> }) {
  const comparison =
    report.compared > 0 || report.missed > 0 ? (["compared", "missed"] as const) : [];
  return (
    <p className="report">
      <span>{capitalise(report.how)}</span>{" "}
      {(["read", "inserted", "updated", "deleted", ...comparison] as const).map((count) => (
        <span key={count} className="muted">
          <strong>{formatCount(report[count])}</strong> {count}{" "}
        </span>
      ))}
    </p>
  );
}

export function TableProgress({ table, request }: { table: RunTable; request: Start }) {
  const { status, report, verification } = table;
  return (
    <li className="run-table stack tight" aria-label={table.table}>
      <div className="row">
        <h3>{table.table}</h3>
        <StatusBadge status={status} />
        <span className="grow" />
        {status !== "queued" && <span className="muted small">{formatSeconds(table.seconds)}</span>}
        {status === "ok" && (
          <LinkButton kind="quiet" icon="sql" href={href("sql", table.table)}>
            Query
          </LinkButton>
        )}
      </div>
      {status === "running" && <Progress table={table} />}
      {report && status === "ok" && <Report report={report} />}
      {table.notes.length > 0 && <Notice tone="plain">{table.notes.join("\n")}</Notice>}
      {table.error && (
        <Notice
          tone={status === "failed" ? "bad" : "warn"}
          action={<RemedyButton table={table.table} remedy={table.remedy} failed={request} />}
        >
          {table.error}
        </Notice>
      )}
      {report && report.rescued > 0 && <Rescued table={table.table} count={report.rescued} />}
      {verification && <VerificationView result={verification} />}
    </li>
  );
}
