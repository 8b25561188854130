// Who is reviewing, and what the service has from them.

import { Refused, pause, post, tell } from "./page.js";

const SLOW_MILLISECONDS = 2000;
const RETRY_MILLISECONDS = 1000;
const UNCONFIRMED = "Not confirmed yet: this may or may not have been saved. Please wait, and this page will say which.";

// The id outlives a reload, so the page gets its entity back.
if (!sessionStorage.getItem("page")) sessionStorage.setItem("page", crypto.getRandomValues(new Uint32Array(4)).join("-"));

export const seat = { reviewer: "", page: sessionStorage.getItem("page") };

/** Asks how an entity stands, which also keeps it from being dealt to anyone else. */
export const standingOf = (id) => post("standing", { ...seat, entity_id: id });

/** Sends an answer or an undo, and returns how the entity stands once that is certain, however long that takes. */
export async function write(path, id, fields = {}) {
  let wasSlow = false;
  const warn = () => {
    wasSlow = true;
    tell(UNCONFIRMED);
  };
  const timer = setTimeout(warn, SLOW_MILLISECONDS);
  try {
    return { ...(await post(path, { ...seat, entity_id: id, ...fields })), wasSlow };
  } catch (error) {
    if (error instanceof Refused) return { ...(await standingOf(id)), refusal: error.message };
    warn();
    for (;;) {
      await pause(RETRY_MILLISECONDS);
      const reply = await standingOf(id).catch(() => null);
      if (reply && reply.standing !== "saving") return { ...reply, wasSlow };
    }
  } finally {
    clearTimeout(timer);
  }
}
