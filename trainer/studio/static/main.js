import { byId, fill } from "../common/dom.js";
import { onFailure } from "../common/server.js";
import { showCheck } from "./check.js";
import { showCompare } from "./compare.js";
import { warn } from "./controls.js";
import { showDrives } from "./drives.js";
import { onAdded } from "./drop.js";
import { refresh, stopSummarising } from "./folder.js";
import { follow } from "./job.js";
import { leaveLabel, showLabel } from "./label/page.js";
import { get } from "./server.js";
import { showTrain } from "./train.js";

const PAGES = { drives: showDrives, label: showLabel, train: showTrain, compare: showCompare, check: showCheck };

/** An address is like #label?drive=KEY. */
async function route() {
  const hash = location.hash;
  const [wanted, query] = hash.slice(1).split("?");
  const name = Object.hasOwn(PAGES, wanted) ? wanted : "drives";
  document.body.ariaBusy = true;
  stopSummarising();
  if (name !== "label") leaveLabel();
  // A page shows only once the folder is known, or its buttons would act on what it last held.
  for (const page of Object.keys(PAGES)) byId(page).hidden = page !== name || byId(page).hidden;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}`;
  try {
    await refresh();
    if (hash !== location.hash) return;
    byId(name).hidden = false;
    await PAGES[name](Object.fromEntries(new URLSearchParams(query)));
  } finally {
    document.body.ariaBusy = false;
  }
}

onFailure(warn);
addEventListener("hashchange", () => {
  fill("messages");
  route();
});
onAdded(route);
route();
get("job").then(follow);
