import { useEffect, useEffectEvent } from "react";
import type { Description } from "../api/types";
import { patched } from "../lib/rows";
import { Loaded } from "../ui/loaded";
import { useDescriptions } from "./descriptions";
import type { DraftTable, StepProps } from "./draft";
import { TableLoad } from "./table_load";

type Props = StepProps & { destinationType: unknown };

/** A new table stays in full, which is the default, where that is advised or nothing can merge. */
function advised(
  table: DraftTable,
  description: Description | undefined,
  canMerge: boolean,
): DraftTable {
  if (!table.awaitsAdvice || !description) return table;
  const { settings } = description.advice;
  const keys = canMerge && settings.mode !== "full" ? { ...table.keys, ...settings } : table.keys;
  return { ...table, keys, awaitsAdvice: false };
}

export function LoadStep({ draft: { tables }, update, destinationType }: Props) {
  const descriptions = useDescriptions(tables);
  const canMerge = destinationType !== "parquet" && destinationType !== "csv";
  const takeAdvice = useEffectEvent((found: (Description | undefined)[]) => {
    if (!tables.some((table) => table.awaitsAdvice)) return;
    update({ tables: tables.map((table, index) => advised(table, found[index], canMerge)) });
  });
  useEffect(() => {
    if (descriptions.data) takeAdvice(descriptions.data);
  }, [descriptions.data]);

  return (
    <Loaded query={descriptions} doing="Finding out how each table changes">
      {(found) => {
        const all = tables.map((table, index) => ({ table, description: found[index] }));
        return all.map(({ table, description }) => (
          <TableLoad
            key={table.id}
            described={{ table, description }}
            all={all}
            canMerge={canMerge}
            change={(keys) =>
              update({ tables: patched(tables, table.id, { keys: { ...table.keys, ...keys } }) })
            }
          />
        ));
      }}
    </Loaded>
  );
}
