import { api } from "../api/api";
import type { Run } from "../api/types";
import { formatCount, formatMoment, formatSeconds } from "../lib/format";
import { useQuery } from "../lib/use_query";
import { Page } from "../shell/page";
import { Card } from "../ui/card";
import { Figure, Figures } from "../ui/figures";
import { Failure, Loaded, Loading } from "../ui/loaded";
import { Notice } from "../ui/notice";
import { StatusBadge } from "../ui/status";
import { isActive, useRunControls } from "./run_controls";
import { TableProgress } from "./table_progress";
import { titleOf, triggers } from "./wording";
import "./run.css";

function Totals({ run }: { run: Run }) {
  const total = (of: (table: Run["tables"][number]) => number) =>
    run.tables.reduce((sum, table) => sum + of(table), 0);
  const rows = total((table) => table.report?.read ?? table.rows);
  const rate = isActive(run)
    ? total((table) => (table.status === "running" ? table.rows_per_second : 0))
    : rows / Math.max(run.seconds, 0.001);
  return (
    <Figures>
      <Figure
        label="Tables done"
        value={`${total((table) => Number(table.status === "ok"))} of ${run.tables.length}`}
      />
      <Figure label="Rows read" value={formatCount(rows)} />
      <Figure label="Rows a second" value={formatCount(rate)} />
      <Figure label="Time" value={formatSeconds(run.seconds)} />
    </Figures>
  );
}

function RunView({ run, error, reload }: { run: Run; error?: Error; reload: () => void }) {
  const controls = useRunControls(run, reload);
  return (
    <Page
      title={titleOf(run)}
      note={<StatusBadge status={run.status} />}
      actions={controls.buttons}
    >
      <Failure error={controls.error ?? error} />
      {run.error && <Notice tone="bad">{run.error}</Notice>}
      {run.status === "waiting" && (
        <Notice tone="warn">
          A table is locked by another run, or its quota is spent. The scheduler will start it
          again.
        </Notice>
      )}
      <Totals run={run} />
      <Card
        title="Tables"
        note={`started ${formatMoment(run.started)}, by ${triggers[run.trigger]}`}
      >
        <ul>
          {run.tables.map((table) => (
            <TableProgress key={table.table} table={table} request={run.request} />
          ))}
        </ul>
        {run.tables.length === 0 && isActive(run) && <Loading>Starting</Loading>}
      </Card>
    </Page>
  );
}

export function RunPage({ id }: { id: string }) {
  const run = useQuery<Run>(id, (signal) => api.run(id, signal), {
    refresh: (data) => (data && isActive(data) ? 500 : undefined),
  });
  if (run.data) return <RunView run={run.data} error={run.error} reload={run.reload} />;
  return (
    <Page title="Run">
      <Loaded query={run}>{() => null}</Loaded>
    </Page>
  );
}
