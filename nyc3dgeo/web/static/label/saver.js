// Saves each edit at once. Until the server has it, the browser keeps it and tries again.

import { $, api, constants, el, showStatus } from "../page.js";
import { newKey } from "./work.js";

const RETRY_MS = 2000;
const PREFIX = `${constants.database}/sheet/`;

export class Saver {
  drafts = new Map(); // by photo
  #editor = newKey();
  #letGo;

  /** `saved` is given a photo's id and the server's answer, and `dropped` the id alone. */
  constructor({ saved, dropped }) {
    Object.assign(this, { saved, dropped });
    // While this page holds its lock, no other takes over its drafts.
    navigator.locks?.request(this.#editor, () => new Promise((resolve) => (this.#letGo = resolve)));
    addEventListener("beforeunload", (event) => this.drafts.size && event.preventDefault());
    setInterval(() => this.drafts.forEach((draft) => draft.mayRetry && this.#send(draft)), RETRY_MS);
  }

  /** Takes over what a page that is gone, or whose server is, left unsaved, and gives those photos. */
  async recover() {
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    const recovered = [];
    for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
      const draft = JSON.parse(localStorage[key]);
      if (this.drafts.has(draft.id) || held.some(({ name }) => name === draft.keeper)) continue;
      this.drafts.set(draft.id, draft);
      this.#keep(draft);
      await this.#send(draft);
      recovered.push(draft.id);
    }
    return recovered;
  }

  save({ photo: { id, name }, sheet, version }) {
    const draft = this.drafts.get(id) ?? { id, name, base: version, editor: this.#editor };
    this.drafts.set(id, Object.assign(draft, { sheet }));
    this.#keep(draft);
    if (draft.error?.status !== 409) this.#send(draft);
  }

  async #send(draft) {
    if (draft.isSending) return;
    const { id, sheet, base, editor } = draft;
    draft.isSending = true;
    this.#report();
    try {
      const answer = await api(`photos/${id}/sheet`, { method: "PUT", body: { sheet, base, editor } });
      Object.assign(draft, { base: answer.version, error: null, mayRetry: false });
      if (draft.sheet === sheet) this.#forget(draft);
      else this.#keep(draft);
      this.saved(id, { ...answer, sheet });
    } catch (error) {
      Object.assign(draft, { error, mayRetry: !error.status || error.status >= 500 });
      if (error.status === 403) this.#letGo?.();
    }
    draft.isSending = false;
    if (!draft.error && draft.sheet !== sheet) await this.#send(draft);
    else this.#report();
  }

  #keep(draft) {
    const { id, name, sheet, base, editor } = draft;
    localStorage[`${PREFIX}${id}/${editor}`] = JSON.stringify({ id, name, sheet, base, editor, keeper: this.#editor });
  }

  #forget({ id, editor }) {
    this.drafts.delete(id);
    localStorage.removeItem(`${PREFIX}${id}/${editor}`);
  }

  #report() {
    const failed = [...this.drafts.values()].filter(({ error }) => error);
    showStatus(failed.length ? "Not saved" : this.drafts.size ? "Saving…" : "Saved", failed.length > 0);
    $("banners").replaceChildren(...failed.slice(0, 3).map((draft) => this.#banner(draft)));
  }

  #banner(draft) {
    const { name, error, mayRetry } = draft;
    if (mayRetry || error.status === 403) {
      const next = mayRetry ? "Trying again." : "They are kept in this browser, and are saved from there.";
      return el("div", {}, `The changes to ${name} are not saved. ${error.message} ${next}`);
    }
    const takeTheirs = () => {
      this.#forget(draft);
      this.#report();
      this.dropped(draft.id);
    };
    const keepMine = async () => {
      draft.base = (await api(`photos/${draft.id}/sheet`)).version;
      await this.#send(draft);
    };
    const isConflict = error.status === 409;
    return el(
      "div",
      {},
      `${error.message} Your changes to it are not saved.`,
      el("button", { onclick: takeTheirs }, isConflict ? "Take theirs" : "Drop my changes"),
      isConflict && el("button", { onclick: keepMine }, "Replace them with mine"),
    );
  }
}
