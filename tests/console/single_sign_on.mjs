// Signs in through a real OpenID Connect provider, which this starts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { inBrowser, installed, request } from "./browser.mjs";

const { default: Provider } = await import(installed.resolve("oidc-provider"));
const ROLES = { sam: ["staff", "waybill_reviewer"], outsider: ["admin"] };
const provider = new Provider(request.issuer, {
  clients: [{ client_id: "waybill", client_secret: request.secret, redirect_uris: [`${request.url}/sign-in/callback`] }],
  claims: { email: ["email", "email_verified"], profile: ["roles"] },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, roles: ROLES[sub] }),
  }),
});
const identity = readFileSync(request.identity);
const server = createServer({ key: identity, cert: identity }, provider.callback());
server.listen(Number(new URL(request.issuer).port), "127.0.0.1");

async function signIn(page, name) {
  await page.getByRole("link", { name: "Sign in with your organisation" }).click();
  await page.locator("[name=login]").fill(name);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  return page;
}

await inBrowser(async (open) => {
  const sam = await signIn(await open(), "sam");
  await sam.getByText("sam@example.com (SSO)").waitFor();
  assert.equal(await sam.locator("#me").getAttribute("title"), "reviewer");
  assert.equal((await sam.goto("/people")).status(), 403);

  const outsider = await signIn(await open(), "outsider");
  await outsider.getByText("no role in Waybill").waitFor();
  await outsider.goto("/sign-in/callback?code=a&state=another");
  await outsider.getByText("began elsewhere").waitFor();
  await outsider.goto("/");
  assert.match(outsider.url(), /sign-in/);
});
server.close();
