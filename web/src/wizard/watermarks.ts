import type { Description, Join, Mark } from "../api/types";
import { nameList } from "../lib/names";
import { type DraftTable, marksOf } from "./draft";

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
  return `${mark.date} with ${mark.time}`;
}

/** The other tables that have a watermark, and do not follow `child`. */
function leaders(child: DescribedTable, all: DescribedTable[]) {
  return all.flatMap(({ table, description }) => {
    const marks = marksOf(table.keys);
    const follows = marks.some((mark) => parentOf(mark) === child.table.name);
    const leads = table !== child.table && marks.length > 0 && !follows;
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
  return description?.watermarks.flatMap<Mark>(({ value }) => value) ?? [];
}

/** Returns the watermarks from which the user may choose. */
export function usableMarks(table: DescribedTable, all: DescribedTable[]): Mark[] {
  return [...ownMarks(table), ...knownParents(table, all), ...possibleParents(table, all)];
}

function columnOf(mark: Mark): string {
  return typeof mark === "string" ? mark : String(mark.date ?? "");
}

// Labels mislead: KNA1's UPDAT speaks of changes, but only dates their confirmation.
const CHANGE = /(?<!ex)change|modified|update|^(aedat|laeda)$/i;
const CREATION = /creat|^(erdat|ersda|cpudt)$/i;

// In purchasing, AEDAT is the day of creation. In customers and vendors, it is no longer kept.
const CREATED_ON_AEDAT = ["EKKO", "EKKN"];
const OBSOLETE_AEDAT = ["KNA1", "LFA1"];

function isAedatOf(objects: string[], { description }: DescribedTable, mark: Mark): boolean {
  return columnOf(mark) === "AEDAT" && objects.includes(description?.name ?? "");
}

function marksCreation(table: DescribedTable, mark: Mark): boolean {
  return CREATION.test(columnOf(mark)) || isAedatOf(CREATED_ON_AEDAT, table, mark);
}

/** Whether these watermarks, and those of the headers that they name, see only new rows. */
function missesChanges(table: DescribedTable, marks: Mark[], all: DescribedTable[]): boolean {
  const others = all.filter((other) => other.table !== table.table);
  return marks.every((mark) => {
    const parent = others.find((other) => other.table.name === parentOf(mark));
    if (!parent) return marksCreation(table, mark);
    return missesChanges(parent, marksOf(parent.table.keys), others);
  });
}

/** Says why the table's watermarks may miss changes, if they may. */
export function watermarkFault(table: DescribedTable, all: DescribedTable[]): string | undefined {
  const marks = marksOf(table.table.keys);
  if (marks.length === 0) return "Pick what moves with each change.";
  if (missesChanges(table, marks, all)) return "This finds new rows, but will miss changes.";
  const known = knownParents(table, all).map(parentOf);
  const doubtful = marks.map(parentOf).find((parent) => parent && !known.includes(parent));
  if (!doubtful) return undefined;
  return `The source does not know ${doubtful} as its header. If it is not, changes will be missed.`;
}

/**
 * Returns a watermark that moves with every change, or nothing if the user must choose. One that
 * only marks creation is never proposed, since the copy would go out of date unnoticed.
 */
export function proposedWatermark(table: DescribedTable, all: DescribedTable[]) {
  const own = ownMarks(table);
  const changes = own.filter(
    (mark) =>
      CHANGE.test(columnOf(mark)) &&
      !isAedatOf([...CREATED_ON_AEDAT, ...OBSOLETE_AEDAT], table, mark),
  );
  const stamps = table.description?.columns.filter(({ type }) => type === "timestamp");
  const stamp = changes.find((mark) => stamps?.some(({ name }) => name === mark));
  const header = knownParents(table, all).find((mark) => !missesChanges(table, [mark], all));
  if (stamp || header || !changes[0]) return stamp ?? header;
  // A date of change stays empty until the first change, and such rows would be read on each run.
  const creation = own.find((mark) => marksCreation(table, mark));
  return creation ? [changes[0], creation] : changes[0];
}
