import type { Mark } from "../api/types";
import { type Choice, Choices } from "../ui/choices";
import { SelectField, TextField } from "../ui/field";
import { NamePicker } from "../ui/name_picker";
import { Notice } from "../ui/notice";
import { marksOf, modeOf, type TableKeys } from "./draft";
import { MarkSelect } from "./mark_select";
import { type DescribedTable, usableMarks, watermarkFault } from "./watermarks";

interface Props {
  described: DescribedTable;
  all: DescribedTable[];
  canMerge: boolean;
  change: (keys: TableKeys) => void;
}

function WatermarkFields({ described, all, change }: Props) {
  const [first, second, ...rest] = marksOf(described.table.keys);

  function set(...wanted: (Mark | undefined)[]) {
    const marks = [...new Set([...wanted, ...rest])].filter((mark) => mark !== undefined);
    change({ mode: undefined, watermark: marks.length > 1 ? marks : marks[0] });
  }

  return (
    <>
      <MarkSelect
        label="Watermark"
        hint={first && "A row is read again when this is newer"}
        none="Let spile choose"
        fault={watermarkFault(described, all)}
        mark={first}
        offered={usableMarks(described, all)}
        onChange={(mark) =>
          mark ? set(mark, second) : change({ mode: "incremental", watermark: undefined })
        }
      />
      {first && (
        <MarkSelect
          label="Or when this is newer"
          none="Nothing else"
          mark={second}
          offered={usableMarks(described, all)}
          onChange={(mark) => set(first, mark)}
        />
      )}
    </>
  );
}

function DeletesField({ described: { table, description }, change }: Props) {
  const { deletes = "move" } = table.keys;
  if (description?.metered) return null;
  return (
    <SelectField
      label="Rows that vanish from SAP"
      value={deletes}
      options={[
        ["move", "Move to a _deleted table"],
        ["remove", "Remove"],
        ["keep", "Keep"],
      ]}
      onChange={(how) => change({ deletes: how === "move" ? undefined : how })}
    />
  );
}

const HISTORY = ["history", "Keep a history (SCD 2)"] as const;

function WriteFields(props: Props) {
  const { described, canMerge, change } = props;
  const { table, description } = described;
  const { write = "merge", key = description?.key ?? [] } = table.keys;
  const merge = ["merge", "Merge by key"] as const;
  const append = ["append", "Append every version"] as const;
  return (
    <>
      <SelectField
        label="Write"
        value={write}
        options={canMerge ? [merge, append, HISTORY] : [append]}
        fault={write !== "append" && !canMerge ? "This destination cannot merge." : undefined}
        onChange={(how) => change({ write: how === "merge" ? undefined : how, deletes: undefined })}
      />
      {write === "merge" && <DeletesField {...props} />}
      <NamePicker
        label={write === "merge" ? "Merge key" : "Key"}
        hint={key.length === 0 ? "Pick the columns that tell rows apart" : undefined}
        names={key}
        suggestions={description?.columns.map((c) => ({ value: c.name, detail: c.label })) ?? []}
        onChange={(names) =>
          change({ key: `${names}` === `${description?.key}` ? undefined : names })
        }
      />
    </>
  );
}

export function TableLoad(props: Props) {
  const { described, canMerge, change } = props;
  const { table, description } = described;
  const mode = modeOf(table.keys);
  const { key = description?.key ?? [], write } = table.keys;
  const mergesByKey = canMerge && key.length > 0 && write !== "append";
  const keepsHistory = canMerge && write === "history";
  const byWatermark = !description?.metered;
  const advice = description?.advice;
  const followsAdvice = mode === advice?.settings.mode && !table.keys.watermark;

  const modes: Choice<string>[] = [
    { value: "full", title: "Full", detail: "Replaces the table on each run" },
    { value: "incremental", title: "Incremental", detail: "Reads only what is new or changed" },
  ];
  if ((description?.changes && byWatermark) || mode === "changes") {
    modes.push({ value: "changes", title: "Changes", detail: "For a service with delta links" });
  }

  function setMode(picked: string) {
    change({
      mode: picked === "full" ? undefined : picked,
      watermark: undefined,
      write: keepsHistory ? write : picked === "full" || canMerge ? undefined : "append",
      deletes: canMerge ? table.keys.deletes : undefined,
      overlap: undefined,
      max_rows: undefined,
    });
  }

  return (
    <section className="table-load stack" aria-label={table.name}>
      <h3>{table.name}</h3>
      {!description && (
        <Notice tone="warn">The source could not describe it. The Objects step says why.</Notice>
      )}
      <Choices label={`Load of ${table.name}`} value={mode} choices={modes} onChange={setMode} />
      {followsAdvice && <p className="small muted">{advice?.how.join(" ")}</p>}
      <div className="fields">
        {mode === "incremental" && byWatermark && <WatermarkFields {...props} />}
        {description?.metered && (
          <TextField
            label="First day to read"
            placeholder="2024-01-01"
            value={table.keys.from ?? ""}
            onChange={(from) => change({ from: from.trim() || undefined })}
          />
        )}
        {mode !== "full" && <WriteFields {...props} />}
        {mode === "full" && mergesByKey && (
          <SelectField
            label="Write"
            value={keepsHistory ? "history" : "merge"}
            options={[["merge", "Replace"], HISTORY]}
            onChange={(how) =>
              change({ write: how === "merge" ? undefined : how, deletes: undefined })
            }
          />
        )}
        {mode === "full" && mergesByKey && !keepsHistory && <DeletesField {...props} />}
      </div>
    </section>
  );
}
