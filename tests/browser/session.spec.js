import { labelled } from "../support/programs.mjs";
import { expect, expectAccessible, region, test } from "./support/test.js";

const [reader, writer] = ["a-token-for-reading-only", "a-token-for-writing-too"];
test.use({ serviceOptions: { env: { SKEWSCOPE_READ_TOKENS: reader, SKEWSCOPE_WRITE_TOKENS: writer } } });

test.afterEach(({ problems }) => expect(problems.splice(0).filter((problem) => !problem.includes("401"))).toEqual([]));

async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

test("a shared link survives signing in, and an ended session offers to", async ({ page, service }) => {
  await page.goto(`${service.url}#/upload`);
  await expect(page.locator("body")).toHaveCSS("font-family", /Inter/);
  await expectAccessible(page);
  await signIn(page, reader);
  await expect(page.getByText("Nothing has been imported yet")).toBeVisible();

  await page.getByRole("link", { name: "Rules" }).click();
  await expect(page.getByRole("link", { name: /hot.key/i })).toBeVisible();
  await page.context().clearCookies();
  await page.getByRole("link", { name: "Runs" }).click();
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
});

test("a reader is told so, changes to a write token, and signs out", async ({ page, service }) => {
  await service.importLog(labelled("null-key"), { Authorization: `Bearer ${writer}` });
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(`${service.url}#/alerts`);
  await signIn(page, reader);
  await page.getByText("Read-only").click();
  await expect(page.getByRole("button", { name: "Acknowledge" })).toBeDisabled();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Upload" }).click();
  await expect(region(page, "Upload")).toContainText("needs a write token");

  await page.getByRole("link", { name: "Use another token" }).click();
  await signIn(page, writer);
  await expect(page.getByRole("button", { name: "Choose files" })).toBeVisible();
  await page.getByText("Signed in", { exact: true }).click();
  await page.getByRole("button", { name: "Sign out", exact: true }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
});
