// The shapes of docs/reference/api.md.

/** A value from a table. It is never parsed, so no digit can be lost. */
export type Cell = string | null;

export interface Column {
  name: string;
  type: string;
}

export interface LabelledColumn extends Column {
  label?: string;
}

export interface Rows {
  columns: Column[];
  rows: Cell[][];
  truncated: boolean;
}

export interface Counts {
  read: number;
  inserted: number;
  updated: number;
  deleted: number;
  rescued: number;
  compared: number;
  missed: number;
}

/** What spile can do about a table's error. */
export type Remedy =
  "run" | "reload" | "reset_position" | "allow_mass_delete" | "spend_quota" | "test_logon";

export interface Diagnosis {
  code: string;
  step: string;
  request: string;
  next: string;
}

export interface PastRun extends Counts {
  table: string;
  started: string;
  seconds: number | null;
  status: "ok" | "failed" | "locked" | "interrupted" | "killed" | "running";
  how: string;
  error: string | null;
  remedy: Remedy | null;
  diagnosis: Diagnosis | null;
  cost: { requests: number; bytes: number; seconds: number } | null;
  full: boolean;
  /** "run", or an event such as "verify". */
  action: string;
  detail: string | null;
  differs: boolean;
  version: number | null;
}

export interface JobState {
  name: string;
  kind: "job" | "model";
  source: string | null;
  destination: string | null;
  schedule: string[];
  paused: boolean;
  queued: boolean;
  next_run: string | null;
  next_reason: "schedule" | "retry" | "quota" | null;
  run: string | null;
}

export interface TableState {
  table: string;
  job: string;
  state: "loading" | "never" | "fresh" | "stale" | "failed";
  running: boolean;
  queued: boolean;
  /** By a key of its own, as is its `schedule`. */
  paused: boolean;
  schedule: string[] | null;
  differs: boolean;
  rows: number | null;
  as_of: string | null;
  compared_at: string | null;
  comparable: boolean;
  missed: number;
  unfinished_rows: number;
  cut_at: number | null;
  last_run: PastRun | null;
  next_run: string | null;
  awaiting_backfill: string[];
  advice: string[];
  problems: string[];
  remedy: Remedy | null;
}

export type Compared = "counts" | "totals" | "values";

export interface TableDetails {
  version: number | null;
  columns: LabelledColumn[];
  copy: {
    object: string;
    how: "full" | "incremental" | "changes";
    write: "merge" | "append" | "history";
    key: string[];
  } | null;
  marks: Record<string, string>;
  tags: { name: string; version: number; rows: number; tagged_at: string }[];
  verification: (Omit<Verification, "differences"> & { compared: Compared; ended: string }) | null;
  needs: string[];
  feeds: string[];
}

export interface Hour {
  hour: string;
  ok: number;
  failed: number;
  read: number;
}

export interface Overview {
  now: string;
  project: { name: string; profile: string | null; version: string; error: string | null };
  blocked: Record<ConnectionKind, string[]>;
  jobs: JobState[];
  tables: TableState[];
  hours: Hour[];
  recent: PastRun[];
}

export type ConnectionKind = "sources" | "destinations";
export type Kind = ConnectionKind | "jobs" | "models";
export type Definition = Record<string, unknown>;

/** A key in the project's JSON Schema. */
export interface KeyRule {
  $ref?: string;
  anyOf?: { enum?: unknown[] }[];
  default?: string;
  "x-required"?: boolean;
  "x-console"?: {
    label: string;
    example: string;
    secret: boolean;
    folded: boolean;
    options: string[];
    when: { key: string; prefixes: string[] }[];
  };
}

export interface ProjectSchema {
  properties: Record<ConnectionKind, { additionalProperties: { anyOf: KeyRule[] } }>;
  definitions: Record<string, { title?: string; properties?: Record<string, KeyRule> }>;
}

export interface Entry<D = Definition> {
  name: string;
  definition: D;
  secrets: string[];
  file: string | null;
  editable: boolean;
  revision: string;
}

export interface Edit {
  definition: object;
  revision?: string;
  take_over?: boolean;
}

export interface Test {
  ok: boolean;
  rejected: boolean;
  passed: { step: string; detail: string }[];
  error: string | null;
}

export interface Listing {
  name: string;
  kind: string;
  label: string;
}

export interface SourceObject {
  object: string;
  parameters?: Record<string, string>;
}

export type Mark = string | Record<string, unknown>;

/** Columns that both tables call alike, or for each of the child's the parent's. */
export type Join = string[] | Record<string, string>;

/** `hash` or `blank`, by column. */
export type Masks = Record<string, string>;

export interface Description {
  name: string;
  label: string;
  key: string[];
  notes: string[];
  columns: (Column & {
    source_type: string;
    label: string;
    filterable: boolean;
    personal: boolean;
  })[];
  advice: { settings: { mode: string }; how: string[] };
  watermarks: { label: string; value: Mark }[];
  creation_only: { label: string; value: Mark }[];
  parents: { object: string; join: Join }[];
  changes: boolean;
  metered: boolean;
}

export interface JobProblem {
  table: string;
  key: string | null;
  severity: "error" | "warning";
  message: string;
  remedy: Remedy | null;
}

export interface Start {
  job: string;
  tables?: string[];
  action?: "run" | "verify";
  full?: boolean;
  backfill?: boolean;
  reset_position?: boolean;
  allow_mass_delete?: boolean;
  rows?: boolean;
  repair?: boolean;
  spend_quota?: boolean;
  sum?: string[];
  by?: string[];
}

export interface Run {
  id: string;
  job: string;
  action: "run" | "verify";
  trigger: "console" | "schedule" | "retry" | "quota";
  status: RunTable["status"] | "cancelling";
  differs: boolean;
  only_builds_failed: boolean;
  started: string;
  seconds: number;
  error: string | null;
  request: Start;
  tables: RunTable[];
}

export interface RunTable {
  table: string;
  status: "queued" | "running" | "ok" | "failed" | "waiting" | "cancelled";
  rows: number;
  expected: number | null;
  staged: number;
  rows_per_second: number;
  seconds: number;
  step: string;
  notes: string[];
  error: string | null;
  remedy: Remedy | null;
  diagnosis: Diagnosis | null;
  report: (Counts & { how: string }) | null;
  verification: Verification | null;
}

export interface Verification {
  agrees: boolean;
  version: number;
  source_rows: number;
  copy_rows: number;
  missing: number;
  extra: number;
  changed: number;
  repaired_version: number | null;
  differences: { kind: string; key: Record<string, Cell>; columns: string[] }[];
  totals: { group: Record<string, Cell>; column: string; source: Cell; copy: Cell }[];
}

export interface Problem {
  severity: "error" | "warning";
  table: string;
  kind: string;
  /** Or the name of a join or relationship, for problems of those kinds. */
  column: string | null;
  message: string;
  fix: string;
}

export interface ColumnOrigin {
  table: string;
  column: string;
  type: string;
  from: { table: string; column: string }[];
}

export interface Lineage {
  tables: { table: string; needs: string[] }[];
  columns: ColumnOrigin[];
}

export interface TableSchema {
  table: string;
  columns: LabelledColumn[];
}

export interface Template {
  name: string;
  description: string;
  parameters: { name: string; default: string; choices: string[] }[];
}

export interface ModelDraft<D> {
  definition: D;
  notes: string[];
  /** One that the project needs besides. */
  job: { name: string; definition: { source: string; tables: object } } | null;
}
