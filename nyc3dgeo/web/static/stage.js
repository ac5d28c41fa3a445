// A canvas that pans and zooms. What moves is drawn on a second one, so the rest can stand still.

import { el } from "./page.js";

const DRAG_PX = 4;

/** Its `tool` may have `press`, which returns a drag or nothing to pan, `click`, `hover` and so on. */
export class Stage {
  static hovered;
  centre = [0, 0];
  scale = 1;
  scales = [0.02, 40];
  axes = [[1, 0], [0, 1]]; // the directions in the content of the screen's right and down
  tool = {};
  pointer = null;
  #due = new Set();

  constructor(element) {
    this.element = element;
    [this.still, this.live] = [0, 1].map(() => element.appendChild(el("canvas")).getContext("2d"));
    this.#resize();
    new ResizeObserver(() => this.#resize()).observe(element);
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => {
      [Stage.hovered, this.pointer] = [this, this.#contentAt(event)];
      if (!event.buttons) element.style.cursor = this.tool.hover?.(this.pointer) ?? "";
    });
    element.addEventListener("pointerleave", () => (this.pointer = null));
    element.addEventListener("dblclick", (event) => this.tool.doubleClick?.(this.#contentAt(event)));
    element.addEventListener("contextmenu", (event) => event.preventDefault());
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), this.#contentAt(event));
    }, { passive: false });
  }

  toScreen([x, y]) {
    const [dx, dy] = [x - this.centre[0], y - this.centre[1]];
    return this.axes.map(([u, v], i) => this.size[i] / 2 + this.scale * (dx * u + dy * v));
  }

  toContent([x, y]) {
    const [right, down] = [(x - this.size[0] / 2) / this.scale, (y - this.size[1] / 2) / this.scale];
    return this.centre.map((middle, i) => middle + right * this.axes[0][i] + down * this.axes[1][i]);
  }

  /** The least and greatest x and y of the content that shows. */
  get bounds() {
    const [width, height] = this.size;
    return boundsOf([[0, 0], [width, 0], [0, height], this.size].map((each) => this.toContent(each)));
  }

  fit(points, margin = 1, mostScale = Infinity) {
    const [left, top, right, bottom] = boundsOf(points.map((each) => this.toScreen(each)));
    const gain = Math.min(this.size[0] / (right - left), this.size[1] / (bottom - top)) / margin;
    this.centre = this.toContent([(left + right) / 2, (top + bottom) / 2]);
    this.zoom(Math.min(gain, mostScale / this.scale));
  }

  zoom(gain, about = this.centre) {
    const scale = Math.min(Math.max(this.scale * gain, this.scales[0]), this.scales[1]);
    this.centre = this.centre.map((middle, i) => about[i] + ((middle - about[i]) * this.scale) / scale);
    this.scale = scale;
    this.#moved();
  }

  /** Pans, if need be, so that a point shows. */
  reveal(point) {
    if (this.toScreen(point).every((px, i) => px > 0 && px < this.size[i])) return;
    this.centre = point.slice(0, 2);
    this.#moved();
  }

  pan([right, down]) {
    this.centre = this.toContent([this.size[0] / 2 + right, this.size[1] / 2 + down]);
    this.#moved();
  }

  redraw({ onlyLive = false } = {}) {
    if (!this.#due.size) requestAnimationFrame(() => this.#draw());
    this.#due.add(this.live);
    if (!onlyLive) this.#due.add(this.still);
  }

  /** Draws in the content's units from `origin`, since a canvas would round a map's coordinates. */
  inContent(context, origin, draw) {
    const [[a, c], [b, d]] = this.axes.map((axis) => axis.map((share) => share * this.scale));
    context.save();
    context.transform(a, b, c, d, ...this.toScreen(origin));
    draw(1 / this.scale);
    context.restore();
  }

  #draw() {
    const due = this.#due;
    this.#due = new Set();
    for (const context of due) {
      context.reset();
      context.scale(devicePixelRatio, devicePixelRatio);
      if (context === this.still) this.drawBase(context);
      this.tool[context === this.still ? "drawStill" : "drawLive"]?.(context);
    }
  }

  #moved() {
    this.redraw();
    this.tool.moved?.();
  }

  #resize() {
    this.size = [this.element.clientWidth, this.element.clientHeight];
    for (const { canvas } of [this.still, this.live]) {
      [canvas.width, canvas.height] = this.size.map((side) => Math.round(side * devicePixelRatio));
    }
    this.#moved();
  }

  #contentAt({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return this.toContent([clientX - left, clientY - top]);
  }

  #press(down) {
    document.activeElement?.blur();
    const [start, pressed] = [this.#contentAt(down), new AbortController()];
    const drag = down.button === 1 ? null : this.tool.press?.(start, down);
    let [last, hasMoved] = [down, false];
    const on = (name, run) => this.element.addEventListener(name, run, { signal: pressed.signal });
    this.element.setPointerCapture(down.pointerId);
    on("pointermove", (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) >= DRAG_PX;
      if (!hasMoved) return;
      if (drag) drag.move(this.#contentAt(event));
      else this.pan([last.clientX - event.clientX, last.clientY - event.clientY]);
      last = event;
    });
    on("lostpointercapture", () => {
      pressed.abort();
      if (hasMoved) drag?.release();
      else if (down.button === 0) this.tool.click?.(start);
    });
  }
}

export function boundsOf(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** A point that is null or not a number lifts the pen. */
export function pathOf(points, { closed = false, path = new Path2D() } = {}) {
  let isDown = false;
  for (const point of points) {
    const isPoint = Number.isFinite(point?.[0]);
    if (isPoint) path[isDown ? "lineTo" : "moveTo"](point[0], point[1]);
    isDown = isPoint;
  }
  if (closed) path.closePath();
  return path;
}

export function paint(context, path, { fill, stroke, width = 1, dash = [], opacity = 1 }) {
  Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: opacity });
  context.lineJoin = "round";
  context.setLineDash(dash);
  if (fill) context.fill(path);
  if (stroke) context.stroke(path);
  context.globalAlpha = 1;
}

export function disc([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

export function write(context, text, [x, y], colour, align = "center") {
  Object.assign(context, { font: "600 11px system-ui", textAlign: align, textBaseline: "middle" });
  Object.assign(context, { strokeStyle: "#000c", lineWidth: 3, fillStyle: colour, lineJoin: "round" });
  context.setLineDash([]);
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}
