import { expect } from "@playwright/test";
import { expectRun, field, fill, follow, open, press } from "./support/actions";
import { test } from "./support/fixtures";

test("a job is edited and removed", async ({ page, server, sandbox }) => {
  await server.add("sources/ecc", sandbox.source("abap"));
  const KNA1 = { rename: { NAME1: "Name" } };
  await server.add("jobs/erp", {
    source: "ecc",
    schedule: "30 2 29 2 * Asia/Tokyo",
    tables: { KNA1, KNVV: {}, LIKP: {} },
  });
  await open(page, server);
  await follow(page, "erp");
  await follow(page, "Edit");
  await press(page, "Objects");
  await press(page, "Take KNVV out");
  await field(page, "Object name or pattern").fill("LIPS");
  await press(page, "Add by name");

  page.once("dialog", (dialog) => dialog.dismiss());
  await follow(page, "SQL");
  await expect(page).toHaveURL(/edit$/);

  await press(page, "Load");
  await field(page, "LIKP").getByRole("radio", { name: "Incremental" }).check();
  await field(page, "KNA1").getByRole("radio", { name: "Incremental" }).check();
  await expect(field(field(page, "KNA1"), "Watermark")).toHaveValue("");
  await field(field(page, "KNA1"), "Watermark").selectOption("ERDAT");
  await expect(field(page, "KNA1")).toContainText("new rows, but no changes");
  await field(page, "KNA1").getByRole("radio", { name: "Full" }).check();
  await field(field(page, "LIPS"), "Watermark").selectOption("Header LIKP (VBELN)");
  await press(page, "Next");
  await expect(field(page, "Time zone")).toHaveValue("Asia/Tokyo");
  await press(page, "Next");
  await press(page, "Save and run");
  await expectRun(page, "Run of erp", "Done");
  expect(await server.definition("jobs/erp")).toEqual({
    source: "ecc",
    destination: "lake",
    schedule: "30 2 29 2 * Asia/Tokyo",
    tables: {
      KNA1,
      LIKP: { mode: "incremental" },
      LIPS: { watermark: { parent: "LIKP", join: ["VBELN"] } },
    },
  });

  await follow(page, "Open job");
  await press(page, "Remove");
  await press(page.getByRole("dialog"), "Remove");
  await expect(page.getByText("Nothing is copied yet")).toBeVisible();
  expect(server.savedYaml()).not.toContain("LIKP");
});

test("a saved password is kept, but not for another host", async ({ page, server, sandbox }) => {
  const source = sandbox.source("odata");
  await server.add("sources/s4", source);
  await open(page, server, "new");
  await press(page, "Edit");
  const dialog = page.getByRole("dialog");
  await expect(field(dialog, "Password")).toHaveValue("");
  await fill(dialog, { URL: source.url.replace("127.0.0.1", "localhost") });
  await press(dialog, "Save");
  await expect(dialog.getByRole("alert")).toContainText("password");

  await fill(dialog, { URL: ` ${source.url} `, "Time zone": "Europe/Berlin" });
  await press(dialog, "Save");
  await expect(dialog).toBeHidden();
  await press(page, "Test s4");
  await expect(page.getByText("The connection works")).toBeVisible();
  expect(await server.definition("sources/s4")).toMatchObject({ timezone: "Europe/Berlin" });
});

test("a person's file is left alone, and a fault in it is shown", async ({
  page,
  server,
  sandbox,
}) => {
  const sources = { ecc: sandbox.source("abap") };
  const jobs = { erp: { source: "ecc", tables: { KNA1: {} } } };
  server.writeProject(JSON.stringify({ sources, jobs }));
  await open(page, server);
  await follow(page, "erp");
  await expect(page.getByText("To change erp, edit spile.yaml")).toBeVisible();
  await expect(page.getByRole("link", { name: "Edit" })).toBeHidden();
  await expect(page.getByRole("button", { name: "Remove" })).toBeHidden();

  server.writeProject(JSON.stringify({ sources, jbos: jobs }));
  await expect(page.getByText("last good version")).toContainText("jbos");
  await expect(page.getByRole("rowheader", { name: "KNA1" })).toBeVisible();
});
