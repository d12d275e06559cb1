import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import { chromium, NO_CHROMIUM } from "./tests/support/chromium";

if (!chromium && process.env.SPILE_NO_SKIPS) throw new Error(NO_CHROMIUM);
if (!chromium && !process.env.TEST_WORKER_INDEX) console.warn(`${NO_CHROMIUM} Skipping them.`);

export default defineConfig({
  testDir: "tests",
  outputDir: join(import.meta.dirname, "../build/web-tests"),
  reporter: "list",
  workers: 1,
  forbidOnly: true,
  // Tests wait for states. These limits only end one that will never come.
  timeout: 240_000,
  globalTimeout: 3_600_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    viewport: { width: 1366, height: 768 },
    timezoneId: "Europe/Berlin",
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: chromium,
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-gpu",
        "--disable-quic",
        "--disable-sync",
        "--no-first-run",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    },
  },
});
