// Prices, packing, a false match and a misspelt street, on the orders of `waybill demo --console`.

import assert from "node:assert/strict";
import { inBrowser, openHold, request, see } from "./browser.mjs";

const card = (page, name) => page.locator("section.card", { has: page.getByRole("heading", { name, exact: true }) });

await inBrowser(async (open) => {
  const page = await open();
  await page.goto(request.link);

  // It is packed and priced, and a correction's price is previewed beside the old one.
  await openHold(page, "magnola");
  assert.match(await card(page, "Packing").innerText(), /small[^]*2 × Stoneware coffee mug\s+850 g/);
  assert.match(await card(page, "Prices").innerText(), /standard\s+Cheapest[^]*Base 26.00 · home delivery 0.25 · fuel 1.44\s+27.69 GBP/);
  await page.keyboard.press("e");
  await page.getByLabel("Weight").fill("3000");
  await see(page, "33.50 GBP, was 27.69 GBP");

  // The nearest listed street is one key away.
  await page.keyboard.press("Escape");
  await page.keyboard.press("u");
  await page.locator("#preview").getByText("210 MAGNOLIA ST, PORTLAND").waitFor();
  await page.keyboard.press("1");
  await page.keyboard.press("s");
  await see(page, "the new event is out (complete)");

  // The two names stand side by side. Clearing the match clears the customer's other order too.
  await openHold(page, "zorvikov");
  assert.match(await page.locator(".match").innerText(), /Yevgeniy Zorvikov\s+ZORVIKOV, Evgeny[^]*GB\s+CY/);
  const id = await page.locator("#hold").getAttribute("data-id");
  await page.getByLabel("This is someone else").check();
  await see(page, "Nothing stands in its way");
  await page.keyboard.press("s");
  await see(page, `${id}: the new event is out (complete)`);
  await page.goto(`/consignments?id=${id}`);
  await see(page, "A reviewer found that this is someone else");
  const held = async () => (await (await page.request.get("/v1/reviews?search=zorvikov")).json()).total;
  while ((await held()) > 0) await page.reload();
  await page.getByRole("button", { name: "Withdraw that" }).click();
  await see(page, "Later orders are held again");
});
