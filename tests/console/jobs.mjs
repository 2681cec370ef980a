// A reviewer's day, on the orders that black_box/console.rs has sent.

import assert from "node:assert/strict";
import { inBrowser, openHold, request, see } from "./browser.mjs";

async function signIn(page, name) {
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Password").fill(request.password);
  await page.keyboard.press("Enter");
  await see(page, "waiting for a person");
  return page;
}

await inBrowser(async (open) => {
  const sam = await signIn(await open(), "sam");
  const kim = await signIn(await open(), "kim");

  // A sender's text stays text.
  await see(sam, "<b id=sent>Bold</b>");
  assert.equal(await sam.locator("#sent").count(), 0);

  // Confirming a product once clears its three orders.
  await sam.goto("/products");
  await sam.getByLabel("Search the tariff").fill("6109.10");
  await sam.locator(".found").getByRole("radio").first().check();
  await sam.getByRole("button", { name: "Confirm for 3 orders" }).click();
  await see(sam, "are being enriched again");

  // A correction is previewed, and a mistake in it is told.
  await openHold(sam, "no-postcode");
  assert.ok(await sam.getByRole("button", { name: "Release" }).isDisabled());
  await sam.keyboard.press("e");
  await sam.getByLabel("Weight").fill("heavy");
  await see(sam, "parcels[0].weight.value");
  await sam.getByLabel("Weight").fill("2");
  await sam.getByLabel("Postcode").first().fill("LS1 5HD");
  await see(sam, "Nothing stands in its way");
  await sam.getByRole("button", { name: "Save changes" }).click();
  await see(sam, "no-postcode: the new event is out (complete)");

  await openHold(sam, "power-bank");
  await sam.keyboard.press("2");
  assert.ok(await sam.getByLabel("It is not dangerous").isChecked());
  await sam.keyboard.press("s");
  await see(sam, "power-bank: the new event is out (complete)");

  // Two have one hold open. The second is told so, and then that it is decided.
  const claimed = sam.waitForResponse(/viewer/);
  await openHold(sam, "risky-1");
  await claimed;
  await openHold(kim, "risky-1");
  await see(kim, "sam has this hold open");
  await sam.getByLabel("Note").fill("checked by phone");
  await sam.keyboard.press("Escape");
  await sam.keyboard.press("r");
  await see(sam, "risky-1: the new event is out (complete)");
  await see(kim, "no longer open");

  // A release is undone, and then two are rejected together. One of those is reversed.
  await sam.goto("/?reason=risky");
  for (const key of ["j", "r", "z", "a", "x"]) await sam.keyboard.press(key);
  await see(sam, "2 holds: the new event is out (rejected)");
  await sam.goto("/consignments?id=risky-3");
  await see(sam, "Rejected by sam");
  await Promise.all([sam.waitForEvent("load"), sam.getByRole("button", { name: "Reverse the verdict" }).click()]);
  await see(sam, "Reversed by sam");

  await sam.goto("/dead-letters");
  await sam.getByRole("link", { name: "no-unit" }).click();
  await sam.getByRole("button", { name: "Try under today's settings" }).click();
  await sam.locator("#result").getByText("missing field").waitFor();
  await sam.getByRole("button", { name: "Send it back" }).click();
  await see(sam, "Sent back");

  await sam.goto("/try");
  await sam.getByRole("button", { name: "Enrich" }).click();
  await sam.locator("address").getByText("LS1 4AP").waitFor();
  await sam.locator("[type=file]").setInputFiles({ name: "orders.jsonl", mimeType: "text/plain", buffer: Buffer.from("{}\n{}\n") });
  await see(sam, "2 orders");

  await sam.goto("/lists");
  await see(sam, "610910");
  await sam.goto("/people");
  await see(sam, "Confirmed product 610910");
  await sam.getByRole("button", { name: "Sign out" }).first().click();
  await sam.getByLabel("Password").waitFor();
});
