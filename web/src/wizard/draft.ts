import type { Entry, Mark, Masks, SourceObject } from "../api/types";
import { freeName, isTaken, lastPart, nameList } from "../lib/names";
import { newId, type Row } from "../lib/rows";

/** A table's keys in the project file. Those that the wizard does not know pass through it. */
export interface TableKeys {
  object?: string;
  service?: string;
  parameters?: Record<string, string>;
  columns?: string[];
  where?: string;
  mask?: Masks;
  mode?: string;
  watermark?: Mark | Mark[];
  key?: string[];
  write?: string;
  deletes?: string;
  overlap?: string;
  from?: string;
  max_rows?: string;
}

export interface JobDefinition {
  source: string;
  destination?: string;
  schedule?: string | string[];
  defaults?: TableKeys;
  tables: Record<string, TableKeys | null>;
}

export interface DraftTable extends Row {
  name: string;
  keys: TableKeys & { object: string };
  /** It is new, and the Load step has yet to give it the settings that the server advises. */
  awaitsAdvice?: boolean;
}

export interface Draft extends Omit<JobDefinition, "tables"> {
  name: string;
  tables: DraftTable[];
}

export interface StepProps {
  draft: Draft;
  update: (patch: Partial<Draft>) => void;
}

export function draftOf(entry?: Entry<JobDefinition>): Draft {
  if (!entry) return { name: "", source: "", tables: [] };
  const { defaults, ...job } = entry.definition;
  const tables = Object.entries(job.tables).map(([name, own]) => {
    const keys = { object: name, ...defaults, ...own };
    if (keys.columns) keys.columns = nameList(keys.columns);
    if (keys.key) keys.key = nameList(keys.key);
    return { id: newId(), name, keys };
  });
  return { ...job, name: entry.name, tables };
}

export function definitionOf({ name: _, tables, ...job }: Draft): JobDefinition {
  const entries = tables.map(({ name, keys: { object, ...keys } }) => [
    name,
    object === name ? keys : { object, ...keys },
  ]);
  return { ...job, tables: Object.fromEntries(entries) };
}

export function newTable(object: string, others: DraftTable[], kept: string[]): DraftTable {
  const taken = [...others.map((table) => table.name), ...kept];
  return {
    id: newId(),
    name: freeName(lastPart(object), taken),
    keys: { object },
    awaitsAdvice: true,
  };
}

export function tableNameFault(table: DraftTable, tables: DraftTable[]): string | undefined {
  if (!/^[a-z\d]\w*$/i.test(table.name)) return "Use letters, digits and _.";
  const others = tables.filter(({ id }) => id !== table.id).map(({ name }) => name);
  return isTaken(table.name, others) ? "Another table has this name." : undefined;
}

export function objectOf({ keys: { service, object, parameters } }: DraftTable): SourceObject {
  return { object: service ? `${service}.${object}` : object, parameters };
}

export function marksOf({ watermark }: TableKeys): Mark[] {
  return watermark === undefined ? [] : [watermark].flat();
}

export function modeOf(keys: TableKeys): string {
  return keys.mode ?? (keys.watermark ? "incremental" : "full");
}
