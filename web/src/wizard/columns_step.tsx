import { useState } from "react";
import { patched } from "../lib/rows";
import { Loaded } from "../ui/loaded";
import { Notice } from "../ui/notice";
import { Tabs } from "../ui/tabs";
import { ColumnList } from "./column_list";
import { useDescription } from "./descriptions";
import type { DraftTable, StepProps, TableKeys } from "./draft";
import { MaskList } from "./mask_list";
import { Parameters } from "./parameters";
import { Sample } from "./sample";

interface Props {
  source: string;
  table: DraftTable;
  change: (keys: TableKeys) => void;
}

function TableShape({ source, table, change }: Props) {
  const description = useDescription(table);
  return (
    <div className="stack padded">
      <Loaded query={description} doing="Reading the columns">
        {(described) => (
          <>
            {described.notes.length > 0 && (
              <Notice tone="plain">{described.notes.join("\n")}</Notice>
            )}
            <div className="shape">
              <ColumnList
                description={described}
                picked={table.keys.columns}
                onChange={(columns) => change({ columns })}
              />
              <Sample
                source={source}
                table={table}
                description={described}
                onWhere={(where) => change({ where })}
              />
            </div>
            <MaskList
              description={described}
              masks={table.keys.mask}
              onChange={(mask) => change({ mask })}
            />
          </>
        )}
      </Loaded>
      <Parameters
        parameters={table.keys.parameters}
        onChange={(parameters) => change({ parameters })}
      />
    </div>
  );
}

export function ColumnsStep({ draft: { source, tables }, update }: StepProps) {
  const [name, setName] = useState(tables[0]?.name ?? "");
  const table = tables.find((one) => one.name === name);
  if (!table) return null;
  return (
    <Tabs tabs={tables.map((one) => one.name)} value={name} onChange={setName}>
      <TableShape
        key={table.id}
        source={source}
        table={table}
        change={(keys) =>
          update({ tables: patched(tables, table.id, { keys: { ...table.keys, ...keys } }) })
        }
      />
    </Tabs>
  );
}
