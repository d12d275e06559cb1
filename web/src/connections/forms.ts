import type { ConnectionKind, Definition } from "../api/types";

/** One key of a source or destination in the project file. */
export interface Setting {
  key: string;
  label: string;
  placeholder?: string;
  hint?: string;
  required?: boolean;
  secret?: boolean;
  /** The first is the default. */
  options?: [value: string, label: string][];
  /** Folded away until asked for. */
  advanced?: boolean;
  when?: (definition: Definition) => boolean;
}

export interface Form {
  type: string;
  title: string;
  settings: Setting[];
}

function only(when: (definition: Definition) => boolean, ...settings: Setting[]): Setting[] {
  return settings.map((setting) => ({
    ...setting,
    when: (definition) => when(definition) && (setting.when?.(definition) ?? true),
  }));
}

function advanced(...settings: Setting[]): Setting[] {
  return settings.map((setting) => ({ ...setting, advanced: true }));
}

function select(key: string, label: string, options: Record<string, string>): Setting {
  return { key, label, options: Object.entries(options) };
}

const url = { key: "url", label: "URL", placeholder: "https://erp.example.com", required: true };
const client = { key: "client", label: "Client", placeholder: "100" };
const user = { key: "user", label: "User" };
const password = { key: "password", label: "Password", secret: true };
const tokenUrl = { key: "token_url", label: "Token URL", required: true };
const clientId = { key: "client_id", label: "Client ID" };
const clientSecret = { key: "client_secret", label: "Client secret", secret: true };
const timezone = { key: "timezone", label: "Time zone", placeholder: "Europe/Berlin" };
const limit = { key: "limits.connections", label: "Most connections at once", placeholder: "4" };
const plainHttp = select("insecure_http", "Secrets over plain HTTP", {
  false: "Only to this machine",
  true: "Allow",
});
const network = advanced(
  { key: "timeout", label: "Timeout", placeholder: "30m" },
  { key: "proxy", label: "Proxy URL", secret: true },
  plainHttp,
);

const logon = [
  select("auth", "Logon", { basic: "User and password", oauth: "OAuth client credentials" }),
  ...only(({ auth }) => auth !== "oauth", user, password),
  ...only(({ auth }) => auth === "oauth", tokenUrl, clientId, clientSecret),
  ...only(({ auth }) => auth === "oauth", { key: "scope", label: "Scope", advanced: true }),
];

const abap = [
  select("reader", "Reader", { addon: "spile's add-on", read_table: "RFC_READ_TABLE" }),
  select("via", "Transport", { http: "HTTP", rfc: "RFC" }),
  ...only(({ via }) => via !== "rfc", url),
  { ...client, required: true },
  ...only(({ via }) => via !== "rfc", ...logon, ...network),
  ...only(
    ({ via }) => via === "rfc",
    { key: "ashost", label: "Application server" },
    { key: "sysnr", label: "System number", placeholder: "00" },
    user,
    password,
    ...advanced(
      { key: "mshost", label: "Message server", hint: "In place of an application server" },
      { key: "sysid", label: "System ID" },
      { key: "group", label: "Logon group", placeholder: "PUBLIC" },
      { key: "saprouter", label: "SAProuter" },
    ),
  ),
  ...advanced({ key: "function", label: "Function" }, timezone, limit),
];

const ariba = [
  { ...url, placeholder: "https://openapi.ariba.com" },
  { ...tokenUrl, placeholder: "https://api.ariba.com" },
  { key: "realm", label: "Realm", required: true },
  clientId,
  clientSecret,
  { key: "api_key", label: "API key", secret: true },
  select("api", "API", {
    analytics: "Analytical",
    procurement: "Operational: procurement",
    sourcing: "Operational: sourcing",
  }),
  select("environment", "Environment", { production: "Production", sandbox: "Sandbox" }),
  ...network,
];

// Every spelling that a project takes, such as the https:// address in Azure's portal.
const onS3 = ({ path }: Definition) => /^\s*s3a?:\/\//i.test(String(path));
const onAzure = ({ path }: Definition) => /^\s*(abfss?|az|wasbs|https):\/\//i.test(String(path));

const store = [
  {
    key: "path",
    label: "Path",
    required: true,
    hint: "A folder in the project, or s3://, abfss:// or az://",
  },
  ...only(
    onS3,
    { key: "region", label: "Region" },
    { key: "access_key_id", label: "Access key ID" },
    { key: "secret_access_key", label: "Secret access key", secret: true },
  ),
  ...only(
    onAzure,
    { key: "account", label: "Account" },
    { key: "account_key", label: "Account key", secret: true },
    { key: "sas_token", label: "SAS token", secret: true, hint: "In place of a key" },
    ...advanced({ key: "tenant_id", label: "Tenant ID" }, clientId, clientSecret),
  ),
  ...only(
    (definition) => onS3(definition) || onAzure(definition),
    ...advanced({ key: "endpoint", label: "Endpoint" }, plainHttp),
  ),
];

const database = { key: "database", label: "Database", required: true };

export const forms: Record<ConnectionKind, [Form, ...Form[]]> = {
  sources: [
    {
      type: "odata",
      title: "OData (S/4HANA, ECC, BW)",
      settings: [url, client, ...logon, timezone, ...advanced(limit), ...network],
    },
    { type: "abap", title: "ABAP tables and views", settings: abap },
    {
      type: "c4c",
      title: "Cloud for Customer",
      settings: [url, ...logon, ...advanced(limit), ...network],
    },
    { type: "ariba", title: "Ariba", settings: ariba },
  ],
  destinations: [
    { type: "delta", title: "Delta Lake", settings: store },
    { type: "parquet", title: "Parquet files", settings: store },
    {
      type: "csv",
      title: "CSV files",
      settings: [...store, { key: "delimiter", label: "Delimiter", placeholder: "," }],
    },
    {
      type: "postgres",
      title: "PostgreSQL",
      settings: [
        { key: "host", label: "Host", required: true },
        { key: "port", label: "Port", placeholder: "5432" },
        database,
        user,
        password,
        { key: "sslmode", label: "SSL mode", advanced: true },
      ],
    },
    {
      type: "duckdb",
      title: "DuckDB",
      settings: [{ key: "path", label: "File", placeholder: "sap.duckdb", required: true }],
    },
    {
      type: "snowflake",
      title: "Snowflake",
      settings: [
        { key: "account", label: "Account", required: true },
        user,
        password,
        database,
        { key: "warehouse", label: "Warehouse" },
        { key: "role", label: "Role" },
      ],
    },
  ],
};

export function formOf(kind: ConnectionKind, definition: Definition): Form {
  return forms[kind].find((form) => form.type === definition.type) ?? forms[kind][0];
}
