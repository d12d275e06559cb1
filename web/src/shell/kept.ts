import { api } from "../api/api";
import { isTaken, lastPart } from "../lib/names";
import { useQuery } from "../lib/use_query";

/** The names of removed jobs, models and tables whose tables are still there. */
export function useKept() {
  const query = useQuery("kept", api.kept);
  const tables = query.data?.tables.map(({ table }) => table) ?? [];
  const jobOf = (table: string) => table.slice(0, table.indexOf("."));
  return {
    pending: query.pending,
    jobs: tables.map(jobOf),
    tablesOf: (job: string) => tables.filter((table) => isTaken(jobOf(table), [job])).map(lastPart),
  };
}

export const KEPT_HINT = "Tables of this name were kept. Saving asks before it takes them over.";
