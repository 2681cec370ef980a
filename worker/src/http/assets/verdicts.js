// Deciding holds. A verdict waits a few seconds to be undone, while its reviewer goes on to the next page.

import { afterPause, all, button, call, complain, fill, messageOf, tell, toast } from "./calls.js";

const UNDO_MS = 5000;
const LOOK_EVERY_MS = 500;
const PRESENCE_EVERY_MS = 10000;
/** @type {Record<string, string>} */
const DONE = { release: "Released", reject: "Rejected", classify: "Corrected" };

/**
 * @typedef {{hold: string, id: string, account: string}} Subject
 * @typedef {{subjects: Subject[], decision: string, note: string, changes?: object, due: number, isSent?: boolean}} Verdict
 */

/** @param {string} name */
const remembered = (name) => JSON.parse(sessionStorage.getItem(name) ?? "null");
/** @type {(name: string, value: unknown) => void} */
const remember = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));

/** @type {Set<Verdict>} */
const pending = new Set(remembered("verdicts"));
/** @type {Promise<unknown>} */
let sending = Promise.resolve();
const save = () => remember("verdicts", [...pending]);

/** @param {Verdict} verdict */
function forget(verdict) {
  pending.delete(verdict);
  save();
}

/** @param {HTMLElement} element */
const subjectOf = ({ dataset }) => ({ hold: dataset.hold ?? "", id: dataset.id ?? "", account: dataset.account ?? "" });

/** @param {Subject[]} subjects */
const nameOf = (subjects) => (subjects.length === 1 ? subjects[0].id : `${subjects.length} holds`);

/**
 * A refusal ends with advice for the command line.
 * @param {string} message
 */
const withoutFlags = (message) => message.replace(/; [^;]* --[a-z][^;]*$/, ". Open the hold to correct it");

/** @type {(subjects: Subject[], hidden: boolean) => void} */
function hideRows(subjects, hidden) {
  const rows = all("tr[data-hold]").filter((row) => subjects.some(({ hold }) => hold === row.dataset.hold));
  for (const row of rows) row.hidden = hidden;
}

/** @param {Verdict} verdict */
function countDown(verdict) {
  hideRows(verdict.subjects, true);
  const shown = toast(`${DONE[verdict.decision]} ${nameOf(verdict.subjects)}`);
  const timer = setTimeout(() => {
    shown.remove();
    sending = sending.then(() => send(verdict));
  }, verdict.due - Date.now());
  const undo = button("Undo (Z)", () => {
    clearTimeout(timer);
    forget(verdict);
    shown.remove();
    hideRows(verdict.subjects, false);
    if (verdict.changes) location.assign(`/holds/${verdict.subjects[0].hold}`);
  });
  undo.dataset.key = "z";
  shown.append(undo);
  // The key is for the first in the page, which must be the latest.
  shown.parentElement?.prepend(shown);
}

/** @param {Verdict} verdict */
async function send(verdict) {
  const { subjects, decision, note, changes } = verdict;
  verdict.isSent = true;
  save();
  try {
    if (changes) {
      await call("POST", `/v1/reviews/${subjects[0].hold}/verdict`, { decision, note, changes });
    } else {
      const holds = subjects.map(({ hold }) => hold);
      /** @type {{hold: string, message: string}[]} */
      const refused = await (await call("POST", "/v1/verdicts", { holds, decision, note })).json();
      const left = subjects.filter((one) => refused.some(({ hold }) => hold === one.hold));
      if (left.length) complain(`${nameOf(left)} not decided: ${withoutFlags(refused[0].message)}`);
      hideRows(left, false);
      verdict.subjects = subjects.filter((one) => !left.includes(one));
    }
  } catch (error) {
    complain(`${nameOf(subjects)} not decided: ${withoutFlags(messageOf(error))}`);
    hideRows(subjects, false);
    verdict.subjects = [];
  }
  watch(verdict).catch(complain);
}

/**
 * Tells when the new event of its last consignment is out.
 * @param {Verdict} verdict
 */
async function watch(verdict) {
  const last = verdict.subjects.at(-1);
  const name = nameOf(verdict.subjects);
  while (last) {
    const query = new URLSearchParams({ id: last.id, account: last.account });
    const [now] = await (await call("GET", `/v1/consignments?${query}`)).json();
    if (now?.is_due && now.has_worker) {
      await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
      continue;
    }
    if (now?.is_due) tell(`${name}: the verdict is kept, but no worker is running to publish it`);
    else if (now?.hold) tell(`${last.id} is still held`);
    else if (now) tell(`${name}: the new event is out (${now.is_rejected ? "rejected" : now.status})`);
    break;
  }
  forget(verdict);
}

/** @type {(form: HTMLElement, subjects: Subject[], decision: string, changes?: object) => Verdict} */
function queue(form, subjects, decision, changes) {
  const note = all("[name=note]", form)[0].value;
  const verdict = { subjects, decision, note, changes, due: Date.now() + UNDO_MS };
  pending.add(verdict);
  save();
  return verdict;
}

/** @param {HTMLElement} form */
function listPage(form) {
  const rows = () => all("tr[data-hold]:not([hidden])", form);
  const tickOf = (/** @type {Element} */ row) => all("input", row)[0];
  remember("list", { page: location.href, holds: rows().map((row) => row.dataset.hold) });
  all("#all")[0]?.addEventListener("click", () => {
    const checked = !rows().every((row) => tickOf(row).checked);
    for (const row of rows()) tickOf(row).checked = checked;
  });
  for (const control of all("[data-decision]", form)) {
    control.addEventListener("click", () => {
      const ticked = rows().filter((row) => tickOf(row).checked);
      const chosen = ticked.length ? ticked : rows().filter((row) => row.contains(document.activeElement));
      if (!chosen.length) return tell("Select some holds first");
      const following = rows()[rows().indexOf(chosen[chosen.length - 1]) + 1];
      for (const row of chosen) tickOf(row).checked = false;
      countDown(queue(form, chosen.map(subjectOf), control.dataset.decision ?? ""));
      following?.querySelector("a")?.focus();
    });
  }
}

/** @param {HTMLElement} field */
const parcelOf = (field) => Number(field.dataset.path?.match(/\d+/)?.[0]);

/** @param {HTMLElement} form */
function changesIn(form) {
  const isEdited = (/** @type {HTMLInputElement} */ field) => field.value !== field.dataset.was;
  const isUnitOfEdit = (/** @type {Element} */ unit) => all("input", unit.closest(".measure") ?? unit).some((one) => one.value !== "");
  const edited = all("[data-path]", form).filter((field) => isEdited(field) && (field.matches("input") || isUnitOfEdit(field)));
  for (const field of all("[data-path]", form)) field.classList.toggle("changed", edited.includes(field));
  // Packed parcels are not in the order, so one that is corrected must be given whole, and the others with it.
  const ofParcels = all('[data-path^="parcels["]', form);
  const isRepacked = "packed" in form.dataset && ofParcels.some((field) => edited.includes(field));
  const isGiven = (/** @type {HTMLInputElement} */ field) => (field.matches("input") ? field.value !== "" : isUnitOfEdit(field));
  const packed = isRepacked ? ofParcels.filter(isGiven).sort((a, b) => parcelOf(a) - parcelOf(b)) : [];
  const byPath = new Map([...packed, ...edited].map((field) => [field.dataset.path, field.value]));
  const chosen = (/** @type {string} */ name) =>
    Object.fromEntries(all(`[name^="${name}."]:checked`, form).map((radio) => [radio.name.split(".")[1], radio.value]));
  return {
    corrections: [...byPath].map(([path, value]) => ({ path, value })),
    codes: chosen("codes"),
    dangerous_goods: chosen("dangerous_goods"),
    false_matches: all("[name=false_matches]:checked", form).map((tick) => JSON.parse(tick.value)),
  };
}

/** @param {HTMLElement} form */
function holdPage(form) {
  const subject = subjectOf(form);
  const list = remembered("list") ?? { page: "/", holds: [] };
  all("#back")[0].setAttribute("href", list.page);
  const [saving] = all("[data-decision=classify]", form);
  if (!saving) return;
  const [release] = all("[data-decision=release]", form);
  const preview = () => call("POST", `/holds/${subject.hold}/preview`, changesIn(form));
  const showPreview = afterPause(() => fill(all("#preview")[0], saving.disabled ? Promise.resolve(new Response("")) : preview()));
  const update = () => {
    saving.disabled = Object.values(changesIn(form)).every((some) => Object.keys(some).length === 0);
    release.disabled = saving.disabled && "lacks" in form.dataset;
    release.title = release.disabled ? "It cannot leave until what it lacks is given" : "";
  };
  update();
  form.addEventListener("input", (event) => {
    const field = /** @type {HTMLInputElement} */ (event.target);
    // A field can be shown under its issue, and again with all the others.
    for (const twin of all("[data-path]", form)) {
      if (twin !== field && twin.dataset.path === field.dataset.path) twin.value = field.value;
    }
    update();
    showPreview(undefined);
  });
  for (const offer of all("[data-fill]", form)) {
    offer.addEventListener("click", () => {
      for (const { path, value } of JSON.parse(offer.dataset.fill ?? "[]")) {
        const [field] = all(`[data-path="${path}"]`, form);
        field.value = value;
        field.dispatchEvent(new Event("input", { bubbles: true }));
      }
    });
  }

  let isDecided = false;
  const decide = async (/** @type {string} */ decision) => {
    // A mistake is better told now than from the next page.
    await preview();
    if (isDecided) return;
    isDecided = true;
    queue(form, [subject], decision, changesIn(form));
    await sending;
    const next = await nextOpen(list.holds, subject.hold);
    location.assign(next ? `/holds/${next}` : list.page);
  };
  for (const control of all("[data-decision]", form)) {
    control.addEventListener("click", () => decide(control.dataset.decision ?? "").catch(complain));
  }
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && /** @type {Element} */ (event.target).matches("[data-path]")) saving.click();
  });
  const look = () => isDecided || showPresence(form, subject.hold);
  look();
  setInterval(look, PRESENCE_EVERY_MS);
}

/**
 * The next hold of the list that is still open, and that nobody else has open.
 * @type {(holds: string[], current: string) => Promise<string | undefined>}
 */
async function nextOpen(holds, current) {
  const decided = [...pending].flatMap(({ subjects }) => subjects.map(({ hold }) => hold));
  const later = holds.includes(current) ? holds.slice(holds.indexOf(current) + 1) : [];
  for (const hold of later.filter((one) => !decided.includes(one))) {
    if ((await viewerOf(hold).catch(() => null)) === all("#me")[0].textContent) return hold;
  }
  return undefined;
}

/** @param {string} hold */
const viewerOf = async (hold) => (await call("POST", `/v1/reviews/${hold}/viewer`)).json();

/** @type {(form: HTMLElement, hold: string) => Promise<void>} */
async function showPresence(form, hold) {
  const [notice] = all("#presence");
  try {
    const viewer = await viewerOf(hold);
    notice.textContent = `${viewer} has this hold open.`;
    notice.hidden = viewer === all("#me")[0].textContent;
  } catch (error) {
    notice.textContent = `${messageOf(error)}.`;
    notice.hidden = false;
    all("fieldset", form)[0].disabled = [404, 409].includes(Object(error).status);
  }
}

if (all("#me").length) {
  for (const verdict of pending) {
    if (verdict.isSent) watch(verdict).catch(complain);
    else countDown(verdict);
  }
} else {
  // They must not be sent in the name of whoever signs in next.
  sessionStorage.clear();
}
all("#holds").forEach(listPage);
all("#hold").forEach(holdPage);
