// The vehicles in view, or their counts where they are too many.

import { apart } from "../camera.js";
import { $, api, constants, counted, latestOnly } from "../page.js";
import { PlanView } from "../plan-view.js";
import { disc, paint, pathOf, write } from "../stage.js";

const PICK_PX = 10;

export class VehicleMap extends PlanView {
  vehicles = [];
  clusters = [];
  flags = [];
  chosen = [];

  /** `choose` is given the id of a vehicle that is clicked. */
  constructor(choose) {
    super();
    this.tool = {
      moved: () => this.refresh(),
      hover: (place) => (this.#near(place).length ? "pointer" : ""),
      click: (place) => {
        // Vehicles that stood in one place at different times come in turn.
        const ids = this.#near(place).map(({ id }) => id);
        if (ids.length) choose(ids[(ids.indexOf(this.chosen.at(-1)?.id) + 1) % ids.length]);
        else if (this.clusters.length) this.zoom(3, place);
      },
      drawStill: (context) => this.#drawAll(context),
      drawLive: (context) => this.chosen.forEach((vehicle) => this.#drawChosen(context, vehicle)),
    };
  }

  refresh = latestOnly(async () => {
    const [west, south, east, north] = this.bounds;
    Object.assign(this, await api("vehicles", { query: { west, south, east, north } }));
    const count = this.clusters.reduce((sum, each) => sum + each.count, this.vehicles.length);
    $("in-view").textContent = `${counted(count, "vehicle")} in view`;
    this.redraw();
  });

  async fitAll() {
    const [west, south, east, north] = await api("map/extent");
    this.fit([[west - 8, south - 8], [east + 8, north + 8]], 1.05);
  }

  #near(place) {
    const off = ({ x, y }) => apart([x, y], place);
    const reach = Math.max(PICK_PX / this.scale, 2.5);
    return this.vehicles.filter((each) => off(each) < reach).sort((a, b) => off(a) - off(b));
  }

  #outline({ x, y, footprint }) {
    if (this.scale < 1.5) return disc(this.toScreen([x, y]), 3);
    const [left, rearLeft, rearRight, right] = footprint;
    const back = (from, to) => from.map((each, i) => each + 0.18 * (to[i] - each));
    const nose = left.map((each, i) => (each + right[i]) / 2);
    const points = [nose, back(left, rearLeft), rearLeft, rearRight, back(right, rearRight)];
    return pathOf(points.map((each) => this.toScreen(each)), { closed: true });
  }

  #path({ path }) {
    return pathOf((path ?? []).map((each) => this.toScreen(each)));
  }

  #drawAll(context) {
    for (const vehicle of this.vehicles) {
      const colour = constants.typeColours[vehicle.type];
      paint(context, this.#path(vehicle), { stroke: colour, opacity: 0.35 });
      paint(context, this.#outline(vehicle), { fill: `${colour}66`, stroke: colour });
    }
    for (const { x, y, count } of this.clusters) {
      const middle = this.toScreen([x, y]);
      paint(context, disc(middle, 5 + 2.5 * Math.log10(count)), { fill: "#35d0b455", stroke: "#35d0b4" });
      if (count > 1) write(context, count.toLocaleString("en", { notation: "compact" }), middle, "#fff");
    }
    for (const { colour, rows } of this.flags) {
      const radius = Math.max(3.4 * this.scale, 6);
      for (const { x, y } of rows) paint(context, disc(this.toScreen([x, y]), radius), { stroke: colour, width: 2.5 });
    }
  }

  #drawChosen(context, { id, sightings }) {
    const drawn = this.vehicles.find((each) => each.id === id);
    for (const path of drawn ? [this.#path(drawn), this.#outline(drawn)] : []) paint(context, path, { stroke: "#fff", width: 2 });
    for (const { x, y } of sightings) paint(context, disc(this.toScreen([x, y]), 2.5), { fill: "#fff", stroke: "#000" });
  }
}
