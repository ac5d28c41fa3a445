// The map from above, drawn from the database's own layers.

import { $, api } from "./page.js";
import { Stage, disc, paint, pathOf, write } from "./stage.js";

const STYLES = {
  sidewalk: { fill: "#2d333e" },
  road: { fill: "#434b5a", stroke: "#434b5a", width: 0.7 },
  median: { fill: "#36503f" },
  streets: { stroke: "#8a94a6", opacity: 0.5 },
  buildings: { fill: "#262535", stroke: "#56507a" },
};
const MOST_SQUARES = 200;

export class PlanView extends Stage {
  scales = [1e-4, 200];
  axes = [[1, 0], [0, -1]];
  camera = null;
  #squares = new Map();

  constructor() {
    super($("plan"));
  }

  /** Turns the map so that this direction is up. */
  face(yaw) {
    this.axes = [[Math.sin(yaw), -Math.cos(yaw)], [-Math.cos(yaw), -Math.sin(yaw)]];
  }

  /** Shows a camera, the ground ahead of it, and some places. */
  frame(camera, ahead_m, places = []) {
    const [x, y] = camera.position;
    this.face(camera.yaw);
    const ahead = [x + ahead_m * Math.cos(camera.yaw), y + ahead_m * Math.sin(camera.yaw)];
    this.fit([[x, y], ahead, ...places], 1.2);
  }

  drawBase(context) {
    context.fillStyle = "#141820";
    context.fillRect(0, 0, ...this.size);
    const squares = this.#squaresInView();
    for (const [name, { width = 1, ...style }] of Object.entries(STYLES)) {
      for (const { origin, paths } of squares) {
        if (paths) this.inContent(context, origin, (px) => paint(context, paths[name], { ...style, width: width * px }));
      }
    }
    if (this.camera) this.#drawCamera(context);
    this.#drawScale(context);
  }

  #squaresInView() {
    const side = 4 ** Math.max(Math.ceil(Math.log2(300 / this.scale) / 2), 4);
    const [west, south, east, north] = this.bounds.map((metres) => Math.floor(metres / side));
    const found = [];
    for (let column = west; column <= east; column++) {
      for (let row = south; row <= north; row++) found.push(this.#square(side, column, row));
    }
    return found;
  }

  #square(side, column, row) {
    const key = `map/${side}/${column}/${row}`;
    if (!this.#squares.has(key)) {
      const square = { origin: [column * side, row * side] };
      this.#squares.set(key, square);
      if (this.#squares.size > MOST_SQUARES) this.#squares.delete(this.#squares.keys().next().value);
      api(key).then((layers) => {
        square.paths = {};
        for (const [name, lines] of Object.entries(layers)) {
          const path = (square.paths[name] = new Path2D());
          for (const line of lines) pathOf(line, { path });
        }
        this.redraw();
      }, () => this.#squares.delete(key));
    }
    return this.#squares.get(key);
  }

  #drawCamera(context) {
    const { position, size } = this.camera;
    const eye = this.toScreen(position);
    const edges = [0, 0.25, 0.5, 0.75, 1].map((share) => {
      const [east, north] = this.camera.ray([share * size[0], size[1] / 2]);
      const reach = 3000 / this.scale / Math.hypot(east, north);
      return this.toScreen([position[0] + reach * east, position[1] + reach * north]);
    });
    paint(context, pathOf([eye, ...edges], { closed: true }), { fill: "#ffffff0d", stroke: "#ffffff30" });
    paint(context, disc(eye, 4), { fill: "#fff", stroke: "#000" });
  }

  #drawScale(context) {
    const power = 10 ** Math.floor(Math.log10(100 / this.scale));
    const metres = power * [5, 2, 1].find((each) => each * power * this.scale <= 100);
    const [y, end] = [this.size[1] - 12, 12 + metres * this.scale];
    paint(context, pathOf([[12, y - 4], [12, y], [end, y], [end, y - 4]]), { stroke: "#97a1b3" });
    write(context, `${metres} m`, [end + 6, y - 2], "#97a1b3", "left");
    const north = (px) => [this.size[0] - 28 + px * this.axes[0][1], 28 + px * this.axes[1][1]];
    paint(context, pathOf([north(-12), north(6)]), { stroke: "#97a1b3", width: 1.5 });
    write(context, "N", north(14), "#97a1b3");
  }
}
