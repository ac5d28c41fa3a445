// The photos by name. It holds a window onto them, which grows as it is scrolled.

import { $, api, el, latestOnly } from "./page.js";

const PAGE = 60;
const STATES = ["done", "flagged", "started", "new"];

export class PhotoList {
  #list = $("photos").querySelector("ol");
  #rows = new Map();
  #hasMore = { up: false, down: false };
  #turn = Promise.resolve();
  #current = null;

  /** `open` shows a photo, given its id. */
  constructor(open) {
    this.open = open;
    $("search").oninput = $("filter").onchange = latestOnly(() => this.#inTurn(() => this.#refill()));
    this.#list.onscroll = latestOnly(() => this.#inTurn(() => this.#extend()));
    addEventListener("hashchange", () => this.#asked && open(this.#asked));
  }

  get actions() {
    return {
      next: [["N", "PageDown"], "Next photo", () => this.step(1)],
      previous: [["P", "PageUp"], "Previous photo", () => this.step(-1)],
      search: [["/"], "Find a photo", () => $("search").focus()],
    };
  }

  /** Opens the photo in the address, or else the first that is still to do. */
  async start() {
    this.refreshProgress();
    const first = async (states) => (await this.#fetch({ most: 1, ...states }))[0]?.id;
    const id = this.#asked || (await first({ states: "new,started" })) || (await first({}));
    if (!id) throw new Error("This database has no photos. Load some with `nyc3dgeo load photos`.");
    await this.open(id);
  }

  async neighbour(step) {
    return (await this.#fetch({ beyond: this.#current.name, backward: step < 0, most: 1 }))[0]?.id;
  }

  /** Whether there was a photo to go to. */
  async step(step) {
    const id = this.#current && (await this.neighbour(step));
    if (id) await this.open(id);
    return Boolean(id);
  }

  point(photo) {
    this.#current = photo;
    history.replaceState(null, "", `#${photo.id}`);
    for (const link of document.querySelectorAll("nav a")) {
      if (/(label|calibrate)$/.test(link.pathname)) link.hash = photo.id;
    }
    this.#inTurn(async () => {
      if (!this.#rows.has(photo.id)) await this.#refill(photo.name);
      for (const [id, row] of this.#rows) row.ariaCurrent = id === photo.id;
      this.#rows.get(photo.id)?.scrollIntoView({ block: "nearest" });
    });
  }

  setState(id, state) {
    const dot = this.#rows.get(id)?.firstChild;
    if (dot?.title === state) return;
    dot?.replaceWith(stateDot(state));
    this.refreshProgress();
  }

  refreshProgress = latestOnly(async () => {
    const counts = await api("progress");
    const total = STATES.reduce((sum, state) => sum + counts[state], 0);
    $("progress").replaceChildren(...STATES.map((state) => {
      const part = el("div", { title: `${counts[state]} ${state}` });
      Object.assign(part.style, { flex: counts[state], background: `var(--${state})` });
      return part;
    }));
    const flagged = counts.flagged ? `, ${counts.flagged} flagged` : "";
    $("counts").textContent = `${counts.done.toLocaleString("en")} of ${total.toLocaleString("en")} done${flagged}`;
  });

  get #asked() {
    return Number(location.hash.slice(1));
  }

  #inTurn(work) {
    const turn = this.#turn.then(work);
    this.#turn = turn.catch(() => {});
    return turn;
  }

  #fetch(query) {
    return api("photos", { query: { states: $("filter").value, containing: $("search").value, most: PAGE, ...query } });
  }

  async #refill(around) {
    const before = around ? await this.#fetch({ beyond: around, backward: true }) : [];
    const after = await this.#fetch(before.length ? { beyond: before.at(-1).name } : {});
    this.#rows.clear();
    this.#list.replaceChildren(...[...before, ...after].map((photo) => this.#row(photo)));
    this.#hasMore = { up: before.length === PAGE, down: after.length === PAGE };
  }

  async #extend() {
    const list = this.#list;
    if (this.#hasMore.down && list.scrollHeight - list.scrollTop < 2 * list.clientHeight) {
      const more = await this.#fetch({ beyond: list.lastChild.title });
      this.#hasMore.down = more.length === PAGE;
      list.append(...more.map((photo) => this.#row(photo)));
    } else if (this.#hasMore.up && list.scrollTop < 200) {
      const more = await this.#fetch({ beyond: list.firstChild.title, backward: true });
      const below = list.scrollHeight - list.scrollTop;
      this.#hasMore.up = more.length === PAGE;
      list.prepend(...more.map((photo) => this.#row(photo)));
      list.scrollTop = list.scrollHeight - below;
    }
  }

  #row({ id, name, state }) {
    const properties = { className: "item", tabIndex: -1, ariaCurrent: id === this.#current?.id };
    const row = el("button", { ...properties, onclick: () => this.open(id) }, stateDot(state), el("span", {}, name));
    this.#rows.set(id, row);
    return el("li", { title: name }, row);
  }
}

const stateDot = (state) => el("i", { colour: `var(--${state})`, title: state });
