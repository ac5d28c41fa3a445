// A photo, with the map's lines drawn through its camera.

import { Camera, Ground, apart, wrapped } from "./camera.js";
import { button } from "./keys.js";
import { $, api, request, toast } from "./page.js";
import { Stage, paint, pathOf } from "./stage.js";

const LAYERS = {
  horizon: ["H", "#ff7585"],
  road: ["R", "#6cb4ff"],
  sidewalk: ["S", "#f7e36b"],
  median: ["M", "#a5e06a"],
  buildings: ["W", "#c9a3ff"],
};
const FIRST_PX = 2048;
const LINES_AFTER_MS = 250;
const MOST_KEPT = 6;
const UPRIGHT_M = 4;
const NEAR_IN_HEIGHTS = 18; // farther lines crowd the horizon, so they are faint
const kept = new Map();

/** Its camera and ground, and its pixels. The last few are kept. */
export function loadPhoto(id, { afresh = false } = {}) {
  const photo = (!afresh && kept.get(id)) || fetchPhoto(id);
  kept.delete(id);
  if (afresh) kept.clear();
  kept.set(id, photo);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  photo.catch(() => kept.delete(id));
  return photo;
}

async function fetchPhoto(id) {
  const image = fetchImage(id, FIRST_PX).catch((error) => error);
  const photo = await api(`photos/${id}`);
  return { ...photo, camera: new Camera(photo.camera), ground: new Ground(photo.ground), image: await image };
}

async function fetchImage(id, longest_px) {
  const response = await request(`photos/${id}/image`, { query: { longest_px } });
  return createImageBitmap(await response.blob());
}

export class PhotoView extends Stage {
  shown = new Set(Object.keys(LAYERS));
  #paths;

  constructor() {
    super($("photo"));
    for (const [name, [, colour]] of Object.entries(LAYERS)) button(name).style.setProperty("--colour", colour);
  }

  get layerActions() {
    const toggle = (name) => {
      if (!this.shown.delete(name)) this.shown.add(name);
      button(name).ariaPressed = this.shown.has(name);
      this.redraw();
    };
    const entries = Object.entries(LAYERS).map(([name, [key]]) => [
      name,
      [[key], `Show the ${button(name).textContent.toLowerCase()}`, () => toggle(name)],
    ]);
    return Object.fromEntries(entries);
  }

  /** The zoom stays while the camera does, as from one frame of a video to the next. */
  show(photo) {
    const isSameView = this.photo?.camera_id === photo.camera_id;
    // The lines are the slowest part, so they are not asked for while photos flick past.
    const lines = () => (this.photo.camera_id === photo.camera_id ? api(`photos/${photo.id}/lines`) : {});
    photo.lines = isSameView ? this.photo.lines : new Promise((resolve) => setTimeout(resolve, LINES_AFTER_MS)).then(lines);
    this.photo = photo;
    $("photo-name").textContent = photo.name;
    if (photo.image instanceof Error) toast(photo.image.message);
    this.lookThrough(photo.camera, photo.lines);
    if (!isSameView) this.fitAll();
  }

  /** `lines` may be a promise of them. */
  async lookThrough(camera, lines) {
    if (lines !== this.lines) this.vertices = {};
    [this.camera, this.lines, this.#paths] = [camera, lines, null];
    this.redraw();
    const vertices = await lines;
    if (lines !== this.lines) return;
    [this.vertices, this.#paths] = [vertices, null];
    this.redraw();
  }

  fitAll() {
    if (this.photo) this.fit([[0, 0], this.camera.size], 1.01);
  }

  /** A pixel, or null where a line through it would sweep across the photo. */
  pixelOf(point) {
    const pixel = this.camera.project(point);
    return Math.hypot(...pixel) < 4 * Math.hypot(...this.camera.size) ? pixel : null;
  }

  drawBase(context) {
    if (!this.photo) return;
    this.#sharpen(this.photo);
    this.#paths ??= this.#projected();
    this.inContent(context, [0, 0], (px) => {
      const { image } = this.photo;
      if (!(image instanceof Error)) context.drawImage(image, 0, 0, ...this.camera.size);
      context.beginPath();
      context.rect(0, 0, ...this.camera.size);
      context.clip();
      for (const [name, near, far] of this.#paths) {
        const layer = name in LAYERS ? name : "road";
        const dash = name === layer ? [] : [6 * px, 6 * px];
        if (!this.shown.has(layer)) continue;
        paint(context, far, { stroke: LAYERS[layer][1], width: px, dash, opacity: 0.35 });
        paint(context, near, { stroke: "#000", width: 3.2 * px, dash, opacity: 0.35 });
        paint(context, near, { stroke: LAYERS[layer][1], width: 1.5 * px, dash });
      }
    });
  }

  async #sharpen(photo) {
    const longest = Math.max(...photo.camera.size);
    const isBlurred = photo.image.width < Math.min(this.scale * devicePixelRatio, 1) * photo.camera.size[0];
    if (!isBlurred || photo.isSharp) return;
    photo.isSharp = true;
    photo.image = await fetchImage(photo.id, longest);
    this.redraw();
  }

  #projected() {
    const [x, y, z] = this.camera.position;
    const level = Array.from({ length: 721 }, (_, i) => (i * Math.PI) / 360);
    const lines = { horizon: level.map((angle) => [x + 1e3 * Math.cos(angle), y + 1e3 * Math.sin(angle), z]) };
    for (const [name, flat] of Object.entries(this.vertices)) {
      lines[name] = Array.from({ length: flat.length / 3 }, (_, i) =>
        flat[3 * i] === null ? null : flat.slice(3 * i, 3 * i + 3));
    }
    lines.buildings &&= [...lines.buildings, ...uprights(lines.buildings)];
    const near_m = Math.max(NEAR_IN_HEIGHTS * (z - this.photo.ground.at([x, y])), 30);
    return Object.entries(lines).map(([name, points]) => {
      const pixels = points.map((point) => point && this.pixelOf(point));
      const isNear = (i) => name === "horizon" || apart(points[i], [x, y]) < near_m;
      return [name, pathOf(pixels.map((pixel, i) => (pixel && isNear(i) ? pixel : null))), pathOf(pixels)];
    });
  }
}

/** A short post at each corner of the walls' feet. */
function uprights(feet) {
  const bearing = (a, b) => Math.atan2(b[1] - a[1], b[0] - a[0]);
  return feet.flatMap((foot, i) => {
    const [before, after] = [feet[i - 1], feet[i + 1]];
    if (!(before && foot && after)) return [];
    const isCorner = Math.abs(wrapped(bearing(before, foot) - bearing(foot, after))) > 0.6;
    return isCorner ? [null, foot, foot.with(2, foot[2] + UPRIGHT_M)] : [];
  });
}
