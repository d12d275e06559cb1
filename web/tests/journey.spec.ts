import { expect, type Page } from "@playwright/test";
import {
  cells,
  expectRun,
  field,
  fill,
  follow,
  open,
  pick,
  press,
  query,
  startAnother,
} from "./support/actions";
import { ORDERS, test } from "./support/fixtures";
import type { Sandbox } from "./support/sandbox";

async function addConnection(page: Page, sandbox: Sandbox) {
  await press(page, "New connection");
  const dialog = page.getByRole("dialog");
  const { url, client, user, password } = sandbox.source("odata");
  await fill(dialog, { Name: "s4", URL: url, Client: client, User: user, Password: password });
  await press(dialog, "Test");
  await expect(dialog).toContainText("The connection works");
  await press(dialog, "Save");
  await expect(page.getByRole("radio", { name: "s4" })).toBeChecked();
}

async function pickObjectsAndColumns(page: Page) {
  await field(page, "Object name or pattern").fill("sales_order");
  await press(page, "Search");
  await page.getByRole("button", { name: "API_SALES_ORDER_SRV" }).click();
  await page.getByRole("checkbox", { name: /\.A_SalesOrder / }).check();
  await field(page, "Object name or pattern").fill("API_SALES_ORDER_SRV.A_SalesOrderItem");
  await press(page, "Add by name");
  await field(page, "Table name for API_SALES_ORDER_SRV.A_SalesOrderItem").fill("items");
  await press(page, "Next");

  await expect(cells(page, "Preview").first()).toHaveText("0000000001");
  await press(page, "Count");
  await expect(page.getByText(`${ORDERS} rows in the source`)).toBeVisible();
  await page.getByRole("tab", { name: "items" }).click();
  await press(page, "Fewest");
  await field(page, "NetAmount").check();
  await field(page, "Filter").fill("NetAmont > 0");
  await press(page, "Preview");
  await expect(page.getByRole("alert")).toContainText("NetAmount");
  await field(page, "Filter").fill("SalesOrder <> '0000000001'");
  await press(page, "Preview");
  await expect(cells(page, "Preview").first()).toHaveText("0000000002");
}

async function mapOrderLines(page: Page) {
  await press(page, "New model");
  await press(page, "Create");
  await press(page, "Add table");
  const dialog = page.getByRole("dialog");
  await field(dialog, "Name").fill("OrderLine");
  await pick(field(dialog, "Primary source"), "items");
  await press(dialog, "Add");

  await press(page, "Add join");
  await pick(field(page, "Joined table"), "A_SalesOrder");
  await pick(field(page, "Equal fields"), "SalesOrder");
  for (const name of ["items.SalesOrder", "items.SalesOrderItem", "items.NetAmount"]) {
    await pick(field(page, "Add a field as it is"), name);
  }
  await press(page, "Add column");
  await page.keyboard.type("Currency");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("listbox").getByRole("option").first()).toContainText(
    "TransactionCurrency",
  );
  const currency = field(field(page, "Column Currency"), "Value");
  await currency.fill("A_SalesOrder.TransactionCurency");
  await expect(field(page, "Column Currency")).toContainText("TransactionCurrency");
  await pick(currency, "TransactionCurrency");

  const checks = page.getByRole("region", { name: "Checks" });
  await field(field(page, "Column SalesOrder"), "Key").check();
  await expect(checks.getByRole("alert")).toContainText("key");
  await field(field(page, "Column SalesOrderItem"), "Key").check();
  await expect(checks).toHaveText("All checks pass.");
  await expect(page.getByRole("table", { name: "Preview" })).toContainText("Currency");
  await page.getByRole("tab", { name: "Lineage" }).click();
  await expect(
    field(page, "business.OrderLine.Currency comes from sales.A_SalesOrder.TransactionCurrency"),
  ).toBeVisible();
}

test("from an empty project to two runs, a mapping and a query", async ({
  page,
  server,
  sandbox,
}) => {
  await open(page, server);
  await expect(page.getByText("Nothing is copied yet")).toBeVisible();

  await test.step("the wizard", async () => {
    await follow(page.getByRole("main"), "New job");
    await addConnection(page, sandbox);
    await press(page, "Next");
    await pickObjectsAndColumns(page);
    await press(page, "Next");
    await expect(page.getByRole("radio", { name: /^lake/ })).toBeChecked();
    await press(page, "Next");
    const orders = page.getByRole("region", { name: "A_SalesOrder" });
    await expect(orders.getByRole("radio", { name: "Incremental" })).toBeChecked();
    await expect(orders).toContainText("Changes are found by LastChangeDateTime.");
    await press(page, "Next");
    await page.getByRole("radio", { name: "Cron" }).check();
    await field(page, "Expression").fill("0 12 29 2 *");
    await expect(page.getByText(/29 Feb.* 12:00/)).toBeVisible();
    await press(page, "Next");
    await field(page, "Job name").fill("sales");
    await expect(page.locator("pre")).toContainText("sales:");
    await press(page, "Save and run");
  });

  await test.step("a full run, then an incremental one", async () => {
    const orders = field(page, "sales.A_SalesOrder");
    await expectRun(page, "Run of sales", "Done");
    await expect(orders).toContainText(`${ORDERS} inserted`);
    expect(await server.definition("jobs/sales")).toEqual({
      source: "s4",
      destination: "lake",
      schedule: "0 12 29 2 * Europe/Berlin",
      tables: {
        A_SalesOrder: {
          object: "API_SALES_ORDER_SRV.A_SalesOrder",
          mode: "incremental",
        },
        items: {
          object: "API_SALES_ORDER_SRV.A_SalesOrderItem",
          columns: ["SalesOrder", "SalesOrderItem", "NetAmount"],
          where: "SalesOrder <> '0000000001'",
          mode: "incremental",
        },
      },
    });
    expect(server.savedYaml()).not.toContain("sandbox");

    await sandbox.control("change", { insert: 3, update: 5, delete: 2 });
    await startAnother(page, "Run again");
    await expectRun(page, "Run of sales", "Done");
    await expect(orders).toContainText(/Incremental .* 3 inserted 5 updated 2 deleted/);
    await follow(page, "Overview");
    await expect(page.getByRole("row", { name: "A_SalesOrder Fresh 201" })).toBeVisible();
  });

  await test.step("a mapping", async () => {
    await follow(page, "Mapping");
    await mapOrderLines(page);
    await press(page, "Save and build");
    await expectRun(page, "Run of business", "Done");
  });

  await test.step("a query", async () => {
    const items = await sandbox.rows("A_SalesOrderItem", "SalesOrder", "NetAmount");
    const amounts = items.filter(([order]) => order !== "0000000001").map(([, amount]) => amount);
    const mills = amounts.reduce((sum, amount) => sum + BigInt(amount?.replace(".", "") ?? ""), 0n);
    await follow(page, "SQL");
    await query(page, "SELECT count(*), sum(NetAmount) FROM business.OrderLine");
    const total = String(mills).replace(/\d{3}$/, ".$&");
    await expect(cells(page, "Result")).toHaveText([String(amounts.length), total]);
  });
});
