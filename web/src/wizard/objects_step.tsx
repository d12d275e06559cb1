import { plural } from "../lib/format";
import { patched, without } from "../lib/rows";
import { useKept } from "../shell/kept";
import { Button } from "../ui/button";
import { Input } from "../ui/field";
import { useDescription } from "./descriptions";
import { type DraftTable, newTable, objectOf, type StepProps, tableNameFault } from "./draft";
import { ObjectSearch } from "./object_search";

function PickedTable({ table, draft: { tables }, update }: StepProps & { table: DraftTable }) {
  const { data, error } = useDescription(table);
  const { object } = objectOf(table);
  const fault = tableNameFault(table, tables);
  const facts = [object, data?.label, data && plural(data.columns.length, "column")];
  return (
    <li className="stack tight">
      <div className="row">
        <div className="grow">
          <Input
            mono
            aria-label={`Table name for ${object}`}
            aria-invalid={Boolean(fault)}
            value={table.name}
            onChange={(name) => update({ tables: patched(tables, table.id, { name }) })}
          />
        </div>
        <Button
          kind="quiet"
          icon="close"
          aria-label={`Take ${table.name} out`}
          onClick={() => update({ tables: without(tables, table.id) })}
        />
      </div>
      <p className={`small table-name ${fault || error ? "toned bad" : "muted"}`}>
        {fault ?? error?.message ?? facts.filter(Boolean).join(" · ")}
      </p>
    </li>
  );
}

export function ObjectsStep({ draft, update }: StepProps) {
  const { tables } = draft;
  const kept = useKept();

  function pick(object: string, wanted: boolean) {
    update({
      tables: wanted
        ? [...tables, newTable(object, tables, kept.tablesOf(draft.name))]
        : tables.filter((table) => objectOf(table).object !== object),
    });
  }

  return (
    <div className="objects padded">
      <ObjectSearch
        source={draft.source}
        picked={tables.map((table) => objectOf(table).object)}
        onPick={pick}
      />
      <section className="picked stack" aria-label="Picked tables">
        <h3>{plural(tables.length, "table")}</h3>
        {tables.length === 0 && (
          <p className="muted">Tick what you find, or type an exact name and add it.</p>
        )}
        <ul className="stack">
          {tables.map((table) => (
            <PickedTable key={table.id} table={table} draft={draft} update={update} />
          ))}
        </ul>
      </section>
    </div>
  );
}
