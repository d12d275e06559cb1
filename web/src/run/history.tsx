import { api } from "../api/api";
import type { PastRun } from "../api/types";
import { formatCount } from "../lib/format";
import { useQuery } from "../lib/use_query";
import { Card } from "../ui/card";
import { Loaded } from "../ui/loaded";
import { RemedyButton } from "./remedy_button";
import { RunCells, RunsTable } from "./runs_table";

const counts = ["Inserted", "Updated", "Deleted", "Rescued"] as const;

const headings = (
  <>
    <th className="wide-only">Load</th>
    {["Read", ...counts].map((name) => (
      <th key={name} className="end wide-only">
        {name}
      </th>
    ))}
  </>
);

/** Only a table's `latest` run offers its remedy, since a later one may have made that needless. */
function HistoryRow({ run, latest }: { run: PastRun; latest: boolean }) {
  return (
    <>
      <tr className={run.error ? "has-remarks" : ""}>
        <th scope="row" className="table-name">
          {run.table}
        </th>
        <RunCells run={run}>
          <td className="wide-only muted">{run.how}</td>
          <td className="end wide-only">{formatCount(run.read)}</td>
          {counts.map((name) => {
            const count = run[name.toLowerCase() as Lowercase<typeof name>];
            return (
              <td key={name} className={`end wide-only ${count === 0 ? "muted" : ""}`}>
                {formatCount(count)}
              </td>
            );
          })}
        </RunCells>
      </tr>
      {run.error && (
        <tr>
          <td colSpan={10} className="remarks toned bad">
            <div className="row">
              <span className="grow">{run.error}</span>
              {latest && (
                <RemedyButton table={run.table} remedy={run.remedy} failed={{ full: run.full }} />
              )}
            </div>
          </td>
        </tr>
      )}
    </>
  );
}

/** The latest runs of a job's tables or of all tables, whichever process made them. */
export function History({ job }: { job?: string }) {
  const history = useQuery([job], (signal) => api.history(job, signal), { refresh: () => 4000 });
  return (
    <Card title="History" note="also of runs from the command line">
      <Loaded query={history}>
        {({ runs }) =>
          runs.length === 0 ? (
            <p className="muted padded">No table has run yet.</p>
          ) : (
            <div className="scroll">
              <RunsTable subject="Table" details={headings}>
                {runs.map((run, index) => (
                  <HistoryRow
                    key={`${run.table} ${run.started}`}
                    run={run}
                    latest={runs.findIndex(({ table }) => table === run.table) === index}
                  />
                ))}
              </RunsTable>
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}
