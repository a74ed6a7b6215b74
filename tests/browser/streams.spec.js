import { fixture } from "../support/programs.mjs";
import { expect, expectAccessible, region, test } from "./support/test.js";

test("a stream is drawn over its batches", async ({ page, service }) => {
  await page.goto((await service.importLog(fixture("field/stream-falls-behind.zstd"))).page);
  const stream = region(page, "Stream 6218f6bb");
  await expect(stream).toContainText("15 batches from clicks.");
  await expect(stream.getByRole("img", { name: /^Offsets left unread.* from 3,000,000 to 45,000,000/ })).toBeVisible();
  await expectAccessible(page);
});

test("a stream that died says why", async ({ page, service }) => {
  await page.goto((await service.importLog(fixture("field/stream-dies.zstd"))).page);
  const stream = region(page, "Stream 6218f6bb");
  await expect(stream).toContainText(/Failed: java.lang.IllegalStateException.*Trigger, about 1.0 s/);
  await expect(stream.getByRole("img", { name: /^Offsets left unread/ })).toHaveCount(0);
});
