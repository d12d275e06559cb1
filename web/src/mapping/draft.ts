import { isTaken, lastPart } from "../lib/names";
import { newId, type Row } from "../lib/rows";

// The keys of docs/reference/models.md. Those that the editor does not know pass through it.

type Names = string | string[];

/** One query, or several by name or condition. */
export type Queries = string | { [name: string]: Queries };

interface JoinKeys {
  table: string;
  using?: Names;
  on?: string;
  first?: string;
  type?: string;
  allow?: Names;
}

interface ColumnKeys {
  value: string;
  type?: string;
  description?: string;
}

interface RelationshipKeys {
  table?: string;
  columns: Names;
}

interface TableKeys {
  description?: string;
  from?: string;
  sql?: Queries;
  reconcile?: Record<string, Queries>;
  as?: string;
  joins?: Record<string, JoinKeys>;
  where?: string;
  aggregate?: string;
  write?: string;
  key?: Names;
  columns?: Record<string, string | ColumnKeys>;
  relationships?: Record<string, RelationshipKeys>;
}

export interface ModelDefinition {
  destination?: string;
  inputs?: Record<string, unknown>;
  tables?: Record<string, TableKeys>;
}

/** renames.ts explains `known`. */
type Named<Keys> = Keys & Row & { name: string; known?: string };

export type Join = Named<JoinKeys>;
export type TargetColumn = Named<ColumnKeys>;
export type Relationship = Named<RelationshipKeys>;

export interface Target extends Named<Omit<TableKeys, "joins" | "columns" | "relationships">> {
  /** Empty for a query. */
  from: string;
  joins: Join[];
  columns: TargetColumn[];
  relationships: Relationship[];
}

export interface Draft extends Omit<ModelDefinition, "tables"> {
  tables: Target[];
}

export interface TargetProps {
  target: Target;
  change: (patch: Partial<Target>) => void;
}

/** A profile takes an entry away by making it null. */
function rowsOf<From, To>(map: Record<string, From> | undefined, read: (from: From) => To) {
  return Object.entries(map ?? {})
    .filter(([, from]) => from !== null)
    .map(([name, from]) => ({ ...read(from), name, known: name, id: newId() }));
}

function mapOf<Keys, To>(rows: Named<Keys>[], write: (keys: Keys) => To) {
  if (rows.length === 0) return undefined;
  return Object.fromEntries(
    rows.map(({ id: _, known: __, name, ...keys }) => [name, write(keys as Keys)]),
  );
}

export function draftOf(definition: ModelDefinition): Draft {
  const tables = rowsOf(definition.tables, (table) => ({
    ...table,
    from: table.from ?? "",
    joins: rowsOf(table.joins, (join) => join),
    columns: rowsOf(table.columns, (keys) => (typeof keys === "string" ? { value: keys } : keys)),
    relationships: rowsOf(table.relationships, (relationship) => relationship),
  }));
  return { ...definition, tables };
}

function shortest(column: ColumnKeys): string | ColumnKeys {
  const set = Object.values(column).filter((value) => value !== undefined);
  return set.length === 1 && column.value ? column.value : column;
}

const isWhole = {
  join: (join: Join) => Boolean(join.name && join.table && (join.using || join.on)),
  // The column of a query has no value.
  column: ({ name, value }: TargetColumn) => Boolean(name) && value?.trim() !== "",
  relationship: ({ name, columns }: Relationship) => Boolean(name && columns.length > 0),
};

export function isQuery({ sql, reconcile }: Target): boolean {
  return sql !== undefined || reconcile !== undefined;
}

export function canBuild(target: Target): boolean {
  if (isQuery(target)) return target.sql !== "";
  return Boolean(target.from) && target.columns.some(isWhole.column);
}

/** Leaves out what is half filled in, so that the rest can be checked meanwhile. */
export function definitionOf({ tables, ...model }: Draft): ModelDefinition {
  const written = mapOf<Omit<Target, "id" | "name">, TableKeys>(
    tables.filter(canBuild),
    ({ description, from, joins, where, aggregate, key, columns, relationships, ...others }) => ({
      description,
      from: from || undefined,
      joins: mapOf<JoinKeys, JoinKeys>(joins.filter(isWhole.join), (join) => join),
      where,
      aggregate,
      key,
      columns: mapOf(columns.filter(isWhole.column), shortest),
      relationships: mapOf<RelationshipKeys, RelationshipKeys>(
        relationships.filter(isWhole.relationship),
        (relationship) => relationship,
      ),
      ...others,
    }),
  );
  return { ...model, tables: written };
}

function repeatedName(rows: { name: string }[]): string | undefined {
  const names = rows.map(({ name }) => name);
  return names.find((name, index) => isTaken(name, names.slice(0, index)));
}

/** Names what `definitionOf` would lose of a table, which must not be saved so. */
export function gapIn(target: Target): string | undefined {
  const { from, joins, columns, relationships } = target;
  if (target.sql === "") return "Write the query.";
  if (!from && !isQuery(target)) return "Pick a source.";
  if (!joins.every(isWhole.join)) return "A join needs a table, a name, and fields or a condition.";
  if (columns.length === 0 && !isQuery(target)) return "Add a column.";
  if (!columns.every(isWhole.column)) return "A column needs a name and a value.";
  if (!relationships.every(isWhole.relationship)) return "A relationship needs its columns.";
  const repeated = [joins, columns, relationships].map(repeatedName).find(Boolean);
  return repeated && `The name ${repeated} is used twice.`;
}

/** Returns each source of a table, under the name that expressions call it by. */
export function sourcesOf({ from, as, joins }: Target): { name: string; table: string }[] {
  return [{ name: as ?? lastPart(from), table: from }, ...joins];
}

export function listOrNothing(names: string[]): string[] | undefined {
  return names.length > 0 ? names : undefined;
}

/** Returns `model` with a table's sources in it, even if the table has no whole column yet. */
export function probeFor(model: ModelDefinition | undefined, target: Target): ModelDefinition {
  const columns = [{ id: 0, name: "probe", value: "1" }];
  const bare = { ...target, key: undefined, relationships: [], columns };
  return { ...model, tables: { ...definitionOf({ tables: [bare] }).tables, ...model?.tables } };
}
