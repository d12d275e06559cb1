import { expect, type Page } from "@playwright/test";
import { field, open, press } from "./support/actions";
import { test } from "./support/fixtures";

const SECRET = "c2VjcmV0LWtleQ==";

/** A field's label, what is typed or picked there, and the key that it must be saved under. */
type Entry = [label: string, value: string, key: string];

const url: Entry = ["URL", "https://erp.invalid", "url"];
const client: Entry = ["Client", "001", "client"];
const database: Entry = ["Database", "sap", "database"];
const logon: Entry[] = [
  ["User", "U", "user"],
  ["Password", SECRET, "password"],
];
const application: Entry[] = [
  ["Client ID", "app", "client_id"],
  ["Client secret", SECRET, "client_secret"],
];
const tokenUrl: Entry = ["Token URL", "https://logon.invalid/token", "token_url"];
const rfc: Entry[] = [
  ["Reader", "read_table", "reader"],
  ["Transport", "rfc", "via"],
  client,
  ...logon,
];

const sources: [type: string, ...Entry[]][] = [
  ["odata", url, ["Logon", "oauth", "auth"], tokenUrl, ...application, ["Scope", "read", "scope"]],
  ["c4c", url, ...logon],
  [
    "abap",
    ...rfc,
    ["Application server", "erp.invalid", "ashost"],
    ["System number", "00", "sysnr"],
  ],
  ["abap", ...rfc, ["Message server", "erp.invalid", "mshost"], ["System ID", "PRD", "sysid"]],
  ["ariba", url, tokenUrl, ["Realm", "R", "realm"], ...application, ["API key", SECRET, "api_key"]],
];

const destinations: typeof sources = [
  [
    "delta",
    ["Path", "s3://bucket/lake", "path"],
    ["Endpoint", "https://store.invalid", "endpoint"],
    ["Access key ID", "id", "access_key_id"],
    ["Secret access key", SECRET, "secret_access_key"],
  ],
  [
    "parquet",
    ["Path", "az://box/files", "path"],
    ["Account", "acme", "account"],
    ["Account key", SECRET, "account_key"],
  ],
  // The address that Azure's portal shows.
  [
    "csv",
    ["Path", "https://acme.dfs.invalid/box/files", "path"],
    ["Tenant ID", "t", "tenant_id"],
    ...application,
    ["Delimiter", ";", "delimiter"],
  ],
  ["postgres", ["Host", "db.invalid", "host"], ["Port", "5433", "port"], database, ...logon],
  ["snowflake", ["Account", "org-one", "account"], database, ...logon],
  ["duckdb", ["File", "sap.duckdb", "path"]],
];

async function submit(page: Page, name: string, type: string, entries: Entry[]) {
  const dialog = page.getByRole("dialog");
  await field(dialog, "Name").fill(name);
  await field(dialog, "Type").selectOption(type);
  for (const [label, value] of entries) {
    const control = field(dialog, label);
    if (await control.isHidden()) await dialog.getByText("More settings").click();
    if (["Logon", "Reader", "Transport"].includes(label)) await control.selectOption(value);
    else await control.fill(value);
  }
  await press(dialog, "Save");
  await expect(page.getByRole("radio", { name })).toBeChecked();
}

for (const [kind, forms, button] of [
  ["sources", sources, "New connection"],
  ["destinations", destinations, "New destination"],
] as const) {
  test(`the project takes what each form for ${kind} writes`, async ({ page, server, sandbox }) => {
    await server.add("sources/ecc", sandbox.source("abap"));
    await server.add("jobs/erp", { source: "ecc", tables: { KNA1: {} } });
    await open(page, server, "jobs/erp/edit");
    if (kind === "destinations") await press(page, "Destination");
    for (const [index, [type, ...entries]] of forms.entries()) {
      await press(page, button);
      await submit(page, `made${index}`, type, entries);
      const plain = entries.filter(([, value]) => value !== SECRET);
      const hidden = entries.filter(([, value]) => value === SECRET);
      const { definition, secrets } = await server.api(`${kind}/made${index}`);
      expect(definition).toEqual({
        type,
        ...Object.fromEntries(plain.map(([, value, key]) => [key, value])),
      });
      expect(secrets).toEqual(hidden.map(([, , key]) => key));
    }
    expect(server.savedYaml()).not.toContain(SECRET);
  });
}

test("a job that names no destination is edited in the one that it uses", async ({
  page,
  server,
  sandbox,
}) => {
  await server.add("sources/ecc", sandbox.source("abap"));
  await server.add("destinations/archive", { type: "delta", path: "archive" });
  await server.add("jobs/erp", { source: "ecc", tables: { KNA1: {} } });
  await open(page, server, "jobs/erp/edit");
  await press(page, "Destination");
  await expect(page.getByRole("radio", { name: /^lake/ })).toBeChecked();
});
