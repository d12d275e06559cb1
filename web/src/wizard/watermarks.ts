import type { Description, Join, Mark } from "../api/types";
import { nameList } from "../lib/names";
import { type DraftTable, marksOf, modeOf } from "./draft";

export interface DescribedTable {
  table: DraftTable;
  description?: Description;
}

function parentOf(mark: Mark): unknown {
  return typeof mark === "string" ? undefined : mark.parent;
}

function joinLabel(join: Join | string): string {
  if (typeof join === "string" || Array.isArray(join)) return `${nameList(join)}`;
  return `${Object.entries(join).map((pair) => pair.join(" = "))}`;
}

export function labelOf(mark: Mark): string {
  if (typeof mark === "string") return mark;
  if (mark.parent) return `Header ${mark.parent} (${joinLabel(mark.join as Join)})`;
  if (mark.change_documents) return `Change documents of ${mark.change_documents}`;
  return `${mark.date} with ${mark.time}`;
}

/** The other tables that are incremental, and do not follow `child`. */
function leaders(child: DescribedTable, all: DescribedTable[]) {
  return all.flatMap(({ table, description }) => {
    const marks = marksOf(table.keys);
    const follows = marks.some((mark) => parentOf(mark) === child.table.name);
    const leads = table !== child.table && modeOf(table.keys) === "incremental" && !follows;
    return leads && description ? [{ table, description }] : [];
  });
}

/** The tables that the source knows to be the child's headers. */
function knownParents(child: DescribedTable, all: DescribedTable[]): Mark[] {
  return (child.description?.parents ?? []).flatMap(({ object, join }) =>
    leaders(child, all)
      .filter(({ description }) => description.name === object)
      .map(({ table }) => ({ parent: table.name, join })),
  );
}

function keyWithinClient({ key, columns }: Description): string[] {
  const client = columns.find((column) => column.source_type.startsWith("CLNT"));
  return key.filter((name) => name !== client?.name);
}

/** Where the source knows no header, the user may. Names that fit prove nothing. */
function possibleParents(child: DescribedTable, all: DescribedTable[]): Mark[] {
  if (child.description?.parents.length !== 0) return [];
  const { columns } = child.description;
  const held = keyWithinClient(child.description);
  return leaders(child, all).flatMap<Mark>(({ table, description }) => {
    if (`${description.key}` === "ObjectID" && columns.some((c) => c.name === "ParentObjectID")) {
      return [{ parent: table.name, join: { ParentObjectID: "ObjectID" } }];
    }
    const join = keyWithinClient(description);
    const fits = join.length > 0 && join.every((name) => held.includes(name));
    return fits && held.length > join.length ? [{ parent: table.name, join }] : [];
  });
}

function ownMarks({ description }: DescribedTable): Mark[] {
  return description?.watermarks.map(({ value }) => value) ?? [];
}

/** Returns the watermarks from which the user may choose. */
export function usableMarks(table: DescribedTable, all: DescribedTable[]): Mark[] {
  return [...ownMarks(table), ...knownParents(table, all), ...possibleParents(table, all)];
}

/** Whether these watermarks, and those of the headers that they name, see only new rows. */
function missesChanges(table: DescribedTable, marks: Mark[], all: DescribedTable[]): boolean {
  const others = all.filter((other) => other.table !== table.table);
  const blind = table.description?.creation_only.map(({ value }) => labelOf(value)) ?? [];
  return (
    marks.length > 0 &&
    marks.every((mark) => {
      const parent = others.find((other) => other.table.name === parentOf(mark));
      if (!parent) return blind.includes(labelOf(mark));
      return missesChanges(parent, marksOf(parent.table.keys), others);
    })
  );
}

/** Says why the watermarks that the user chose may miss changes, if they may. */
export function watermarkFault(table: DescribedTable, all: DescribedTable[]): string | undefined {
  const marks = marksOf(table.table.keys);
  if (missesChanges(table, marks, all)) return "This shows new rows, but no changes.";
  const known = knownParents(table, all).map(parentOf);
  const doubtful = marks.map(parentOf).find((parent) => parent && !known.includes(parent));
  if (!doubtful) return undefined;
  return `The source does not know ${doubtful} as its header. If it is not, changes arrive late.`;
}
