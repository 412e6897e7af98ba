// The progress of long work, shown in the header of every page.
import { byId } from "../common/dom.js";
import { say, warn } from "./controls.js";
import { get, post } from "./server.js";

const POLL_MS = 250;
export const jobs = new EventTarget();

/** Settles when the work ends, with whether it succeeded. */
export const startJob = async (path, parameters, body) => follow(await post(path, parameters, body));

export async function follow(job) {
  if (job?.state !== "running") return;
  byId("job").hidden = false;
  try {
    while (job?.state === "running") {
      byId("job-step").textContent = job.total ? `${job.step}, ${job.done} of ${job.total}` : `${job.step}…`;
      if (job.total) byId("job-progress").value = job.done / job.total;
      else byId("job-progress").removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await get("job");
    }
  } finally {
    byId("job").hidden = true;
  }
  if (job?.state === "done") jobs.dispatchEvent(new CustomEvent(job.task, { detail: job.result }));
  else if (job?.state === "failed") warn(job.error);
  else if (job) say("Cancelled.");
  return job?.state === "done";
}

byId("job-cancel").onclick = () => post("cancel");
