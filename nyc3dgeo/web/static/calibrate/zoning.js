// Zones and count lines, drawn on the photo or on the plan.

import { apart } from "../camera.js";
import { button } from "../keys.js";
import { $, api, constants, el, showStatus, toast } from "../page.js";
import { disc, paint, pathOf, write } from "../stage.js";

const COUNT_LINE = "count line";
const MOST_LISTED = 200;

export class Zoning {
  zones = [];
  points = [];

  constructor(view, plan) {
    Object.assign(this, { view, plan });
    $("zone-kind").onchange = $("zone-shape").onchange = () => this.#show();
  }

  async open() {
    this.zones = await api("zones");
    this.#show();
  }

  enter() {
    const { view, plan } = this;
    view.lookThrough(view.photo.camera, view.photo.lines);
    plan.camera = view.camera;
    view.tool = this.#tool((pixel) => view.photo.ground.under(view.camera, pixel), (line) => this.#inPhoto(line));
    plan.tool = this.#tool((place) => place, (line) => line.map((place) => plan.toScreen(place)));
    this.#show();
  }

  undo() {
    this.removeLast();
  }

  removeLast() {
    this.points.pop();
    this.#show();
  }

  clear() {
    this.points = [];
    this.#show();
  }

  async save() {
    const body = { name: $("zone-name").value, kind: $("zone-kind").value, points: this.points, is_area: this.#isArea };
    if (this.isSaving) return;
    this.isSaving = true;
    await this.#change("zones", { method: "POST", body }).finally(() => (this.isSaving = false));
    $("zone-name").value = "";
    this.clear();
  }

  get #isArea() {
    return $("zone-shape").value === "area" && $("zone-kind").value !== COUNT_LINE;
  }

  async #change(path, options) {
    showStatus("Saving…");
    await api(path, options).catch((error) => {
      showStatus("Not saved", true);
      throw error;
    });
    await this.open();
    showStatus("Saved");
  }

  #tool(placeAt, onScreen) {
    return {
      hover: () => "crosshair",
      click: (point) => {
        const place = placeAt(point);
        if (!place) return toast("That is above the ground.");
        this.points.push(place.slice(0, 2));
        this.#show();
      },
      drawStill: (context) => {
        for (const { name, kind, lines } of this.zones) {
          const [stroke, drawn] = [constants.zoneColours[kind], lines.map(onScreen)];
          for (const line of drawn) paint(context, pathOf(line), { stroke, width: 2 });
          const shown = drawn.flat().filter(Boolean);
          if (shown.length) write(context, name, shown[shown.length >> 2], stroke);
        }
      },
      drawLive: (context) => {
        const { points } = this;
        const stroke = constants.zoneColours[$("zone-kind").value];
        const line = this.#isArea ? [...points, ...points.slice(0, 1)] : points;
        paint(context, pathOf(onScreen(line)), { stroke, width: 2, dash: [6, 4] });
        for (const [point] of points.map((each) => onScreen([each]))) {
          if (point) paint(context, disc(point, 4), { fill: stroke, stroke: "#000" });
        }
      },
    };
  }

  /** In steps of a metre, so that it follows the ground and the lens. */
  #inPhoto(line) {
    const { view } = this;
    const { ground } = view.photo;
    return line.flatMap((to, i) => {
      const from = line[i - 1] ?? to;
      const count = Math.min(Math.ceil(apart(from, to)) || 1, 500);
      return Array.from({ length: count }, (_, step) => {
        const place = to.map((end, axis) => from[axis] + ((end - from[axis]) * (step + 1)) / count);
        const pixel = apart(place, ground.centre) < 2 * ground.ranges.at(-1) && view.pixelOf([...place, ground.at(place)]);
        return pixel ? view.toScreen(pixel) : null;
      });
    });
  }

  #show() {
    if ($("zoning").hidden) return;
    $("hint").textContent = "Click its points in the photo or on the map, then press Enter.";
    $("zone-shape").disabled = $("zone-kind").value === COUNT_LINE;
    if ($("zone-shape").disabled) $("zone-shape").value = "line";
    button("finishZone").disabled = this.points.length < 2 + this.#isArea;
    const range = ({ lines }) => apart(lines[0][0], this.view.camera.position);
    const nearest = this.zones.toSorted((a, b) => range(a) - range(b)).slice(0, MOST_LISTED);
    $("zones").replaceChildren(...nearest.map(({ id, name, kind, is_drawn }) => {
      const onclick = () => confirm(`Delete ${name}?`) && this.#change(`zones/${id}`, { method: "DELETE" });
      return el(
        "li",
        { className: "item" },
        el("i", { colour: constants.zoneColours[kind] }),
        el("span", {}, name),
        el("span", { className: "quiet" }, is_drawn ? kind : `${kind}, from a file`),
        is_drawn && el("button", { className: "small", onclick }, "Delete"),
      );
    }));
    for (const stage of [this.view, this.plan]) stage.redraw();
  }
}
