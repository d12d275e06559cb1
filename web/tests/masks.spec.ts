import { expect } from "@playwright/test";
import { expectRun, field, follow, open, press } from "./support/actions";
import { test } from "./support/fixtures";

test("masks are chosen in the wizard, and show in its preview", async ({
  page,
  server,
  sandbox,
}) => {
  await server.add("sources/ecc", { ...sandbox.source("abap"), mask_key: "a long random text" });
  await server.add("jobs/erp", { source: "ecc", tables: { KNA1: {} } });
  await open(page, server);
  await follow(page, "erp");
  await follow(page, "Edit");
  await press(page, "Columns");
  const preview = field(page, "Preview");
  await expect(preview).toContainText("NAME1");
  await expect(preview).not.toContainText(/[0-9a-f]{64}/);

  await page.getByText("Personal data: 0 masked").click();
  await field(page, "Store NAME1").selectOption("Hashed");
  await expect(preview).toContainText(/[0-9a-f]{64}/);
  await field(page, "Mask another").selectOption("LAND1");
  await field(page, "Store LAND1").selectOption("Blank");

  await press(page, "Review");
  await press(page, "Save and run");
  await expectRun(page, "Run of erp", "Done");
  expect(await server.definition("jobs/erp")).toMatchObject({
    tables: { KNA1: { mask: { NAME1: "hash", LAND1: "blank" } } },
  });
});
