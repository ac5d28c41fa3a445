// Pairs of a pixel and a place, and the camera that they give.

import { Camera, apart } from "../camera.js";
import { button } from "../keys.js";
import { $, api, constants, counted, el, latestOnly, toast, untilCaughtUp } from "../page.js";
import { disc, paint, pathOf, write } from "../stage.js";

const FEWEST = 4;
const GRAB_PX = 9;
const SNAP_PX = 12;
const [GOOD, OPEN, BAD] = ["#35d0b4", "#ffb347", "#ff7585"];

const isWhole = ({ pixel, xy }) => pixel && xy;

export class Pairing {
  pairs = [];
  #past = [];
  #trial = null;

  constructor(view, plan, reopen) {
    Object.assign(this, { view, plan, reopen });
    $("keeps-focal").onchange = () => this.#set(this.pairs);
  }

  get hint() {
    const open = this.pairs.find((pair) => !isWhole(pair));
    if (open) return open.pixel ? "Now click that place on the map, or type it." : "Now click that place in the photo.";
    return `Click a point in the photo, then on the map. ${this.pairs.length < FEWEST ? "Four give a camera" : "Six show up a misclick"}.`;
  }

  /** Pairs that are not saved stay in the browser, by camera. */
  async open(photo) {
    const { pairs, n_frames } = await api(`photos/${photo.id}/calibration`);
    if (this.view.photo !== photo) return;
    [this.photo, this.#past] = [photo, []];
    button("save").textContent = `Save for ${counted(n_frames, "photo")}`;
    this.pairs = JSON.parse(localStorage[this.#key] ?? "null") ?? pairs;
    this.#changed();
  }

  enter() {
    const { view, plan } = this;
    view.tool = this.#tool(view, "pixel", async (pixel) =>
      pixel.every((px, i) => px >= 0 && px <= view.camera.size[i]) && { pixel });
    plan.tool = this.#tool(plan, "xy", async (place) => {
      const { xy, lonlat } = await this.#snapped(place);
      return { xy, lonlat };
    });
    if (this.photo) this.#show();
  }

  undo() {
    if (!this.#past.length) return;
    this.pairs = this.#past.pop();
    this.#keep();
  }

  removeLast() {
    this.#set(this.pairs.slice(0, -1));
  }

  clear() {
    this.#set([]);
  }

  async save() {
    if (!this.#trial?.camera || button("save").disabled) return toast("Four pairs or more must give a camera first.");
    button("save").disabled = true;
    try {
      const { n_reopened } = await api(`photos/${this.photo.id}/calibration`, { method: "PUT", body: this.#clicks });
      if (n_reopened) toast(`Check the labels of ${counted(n_reopened, "photo")} again: they were made through the old camera.`);
      localStorage.removeItem(this.#key);
      const caughtUp = untilCaughtUp();
      await this.reopen();
      await caughtUp;
    } finally {
      this.#show();
    }
  }

  get #key() {
    return `${constants.database}/pairs/${this.photo.camera_id}`;
  }

  get #clicks() {
    return { pairs: this.pairs.filter(isWhole), keeps_focal: $("keeps-focal").checked, camera_id: this.photo.camera_id };
  }

  #set(pairs) {
    this.#past.push(this.pairs);
    this.pairs = pairs;
    this.#keep();
  }

  #keep() {
    localStorage[this.#key] = JSON.stringify(this.pairs);
    this.#changed();
  }

  #amend(pair, changes) {
    this.#set(this.pairs.map((each) => (each === pair ? { ...pair, ...changes } : each)));
  }

  #changed() {
    this.#show();
    this.#solve();
  }

  #solve = latestOnly(async () => {
    const [pairs, body] = [this.pairs, this.#clicks];
    const trial = body.pairs.length < FEWEST ? {} : await api(`photos/${this.photo.id}/calibration`, { method: "POST", body })
      .catch((error) => ({ cautions: [error.message] }));
    this.#trial = { ...trial, pairs, whole: body.pairs, camera: trial.camera && new Camera(trial.camera) };
    this.#show();
  });

  #snapped([x, y]) {
    return api("map/corner", { query: { x, y, within_m: Math.min(SNAP_PX / this.plan.scale, 20) } });
  }

  /** `half` is the side of a pair that this stage gives, and `read` makes it of a point. */
  #tool(stage, half, read) {
    const pairAt = (point) => this.pairs.findLast((pair) => pair[half] && apart(pair[half], point) * stage.scale < GRAB_PX);
    let dragged, corner;
    const findCorner = latestOnly(async (point) => {
      corner = await this.#snapped(point);
      stage.redraw({ onlyLive: true });
    });
    return {
      hover(point) {
        if (half === "xy") findCorner(point);
        return pairAt(point) ? "move" : "crosshair";
      },
      press: (start) => {
        const pair = pairAt(start);
        return pair && {
          move(point) {
            dragged = { pair, point };
            stage.redraw({ onlyLive: true });
          },
          release: async () => {
            this.#amend(pair, await read(dragged.point));
            dragged = null;
          },
        };
      },
      click: async (point) => {
        const changes = this.photo && !pairAt(point) && (await read(point));
        if (!changes) return;
        const open = this.pairs.find((pair) => !isWhole(pair));
        if (open) this.#amend(open, changes);
        else this.#set([...this.pairs, { above_m: 0, ...changes }]);
      },
      drawLive: (context) => {
        if (corner?.is_corner) paint(context, disc(stage.toScreen(corner.xy), 6), { stroke: "#fff", width: 1.5 });
        this.pairs.forEach((pair, i) => {
          const point = dragged?.pair === pair ? dragged.point : pair[half];
          if (point) this.#drawPoint(context, stage, pair, stage.toScreen(point), i + 1);
        });
      },
    };
  }

  #verdict(pair) {
    const row = this.#trial?.camera ? this.#trial.whole.indexOf(pair) : -1;
    if (row < 0) return null;
    const { used, residual_px, residual_m, places } = this.#trial;
    return { isUsed: used[row], px: residual_px[row], m: residual_m[row], place: places[row] };
  }

  #drawPoint(context, stage, pair, [x, y], number) {
    const verdict = this.#verdict(pair);
    const colour = !isWhole(pair) ? OPEN : verdict?.isUsed === false ? BAD : GOOD;
    const solved = verdict && stage === this.view && this.view.pixelOf(verdict.place);
    if (solved) paint(context, pathOf([[x, y], stage.toScreen(solved)]), { stroke: BAD, width: 2 });
    const cross = pathOf([[x - 10, y], [x - 3, y], null, [x + 3, y], [x + 10, y], null, [x, y - 10], [x, y - 3], null, [x, y + 3], [x, y + 10]]);
    paint(context, cross, { stroke: "#000a", width: 4 });
    paint(context, cross, { stroke: colour, width: 2 });
    write(context, `${number}`, [x + 11, y - 11], colour);
  }

  #show() {
    if ($("pairing").hidden) return;
    const { camera, lines, figures, cautions = [], pairs } = this.#trial ?? {};
    this.view.lookThrough(camera ?? this.photo.camera, camera ? lines : this.photo.lines);
    this.plan.camera = this.view.camera;
    this.plan.redraw();
    $("hint").textContent = this.hint;
    if (!$("pairs").contains(document.activeElement) || $("pairs").rows.length !== this.pairs.length) {
      $("pairs").replaceChildren(...this.pairs.map((pair, i) => this.#row(pair, i)));
    }
    this.pairs.forEach((pair, i) => {
      const verdict = this.#verdict(pair);
      const textContent = verdict ? `${verdict.px?.toFixed(1) ?? "?"} px, ${verdict.m.toFixed(2)} m` : "";
      Object.assign($("pairs").rows[i].cells[4], { textContent, className: verdict?.isUsed ? "" : "bad" });
    });
    $("figures").textContent = figures ? described(figures) : "";
    $("cautions").replaceChildren(...cautions.map((text) => el("p", { className: "warn" }, text)));
    button("save").disabled = !camera || pairs !== this.pairs;
  }

  #row(pair, index) {
    const field = (value, ariaLabel, onchange) => el("input", { type: "number", step: "any", value, ariaLabel, onchange });
    const typed = async () => {
      if (!lon.value || !lat.value) return;
      const xy = await api("map/place", { query: { lon: lon.value, lat: lat.value } });
      this.#amend(this.pairs[index], { xy, lonlat: [Number(lon.value), Number(lat.value)] });
    };
    const [lon, lat] = ["Longitude", "Latitude"].map((name, i) => field(pair.lonlat?.[i].toFixed(7) ?? "", name, typed));
    const above = field(pair.above_m, "Above the ground", () => this.#amend(this.pairs[index], { above_m: Number(above.value) }));
    const remove = () => this.#set(this.pairs.toSpliced(index, 1));
    const cells = [`${index + 1}`, lon, lat, above, "", el("button", { className: "small", ariaLabel: "Remove", onclick: remove }, "×")];
    return el("tr", {}, cells.map((cell) => el("td", {}, cell)));
  }
}

function described(own) {
  const [angle, metres] = [(name) => `${own[name].toFixed(1)}°`, (name) => `${own[name].toFixed(2)} m`];
  return `${metres("height_above_ground_m")} above the ground, placed to ±${metres("position_accuracy_m")}. ` +
    `Heading ${angle("heading_deg")}, pitch ${angle("pitch_deg")}, roll ${angle("roll_deg")}. ` +
    `Focal length ${Math.round(own.focal_px)} px.`;
}
