// A posed shape as a camera sees it: its outline, its lines and its box.

import { api } from "../page.js";
import { boundsOf, pathOf } from "../stage.js";

export const shapes = new Map((await api("shapes")).map((shape) => [shape.name, shape]));

const drawn = new WeakMap();

/** A point of the vehicle's own frame, on the map. */
export function placed({ position, yaw }, x, y, z = 0) {
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [position[0] + cos * x - sin * y, position[1] + sin * x + cos * y, position[2] + z];
}

/** Anticlockwise from the front left. */
export function footprint(pose) {
  const [length, width] = pose.size_m;
  return [[1, 1], [-1, 1], [-1, -1], [1, -1]].map(([x, y]) => placed(pose, (x * length) / 2, (y * width) / 2));
}

/** In pixels. A pose never changes, so each is worked out once for a camera. */
export function seen(camera, pose) {
  if (drawn.get(pose)?.camera !== camera) drawn.set(pose, new Seen(camera, pose));
  return drawn.get(pose);
}

class Seen {
  #lines;

  constructor(camera, pose) {
    Object.assign(this, { camera, pose, shape: shapes.get(pose.shape) });
    const hull = convexHull(this.#pixels(this.shape.outline).filter(([x]) => Math.abs(x) < 1e5));
    this.outline = pathOf(hull, { closed: true });
    this.box = boundsOf(hull).map((px, i) => Math.min(Math.max(px, 0), camera.size[i % 2]));
  }

  /** Where the surface turns away from the camera, and between the surfaces that face it. */
  get lines() {
    if (this.#lines) return this.#lines;
    const { faces, surfaces, vertices } = this.shape;
    const pixels = this.#pixels(vertices);
    const isFacing = surfaces.map((_, face) => {
      const [a, b, c] = [pixels[faces[3 * face]], pixels[faces[3 * face + 1]], pixels[faces[3 * face + 2]]];
      return (b[0] - a[0]) * (c[1] - a[1]) < (b[1] - a[1]) * (c[0] - a[0]);
    });
    this.#lines = new Path2D();
    for (const [from, to, one, other] of (this.shape.edges ??= sharedEdges(faces))) {
      const isBorder = isFacing[one] && surfaces[one] !== surfaces[other];
      if (isBorder || isFacing[one] !== isFacing[other]) pathOf([pixels[from], pixels[to]], { path: this.#lines });
    }
    return this.#lines;
  }

  #pixels(flat) {
    const [u, v, w] = this.pose.size_m.map((side, i) => side / this.shape.size[i]);
    return Array.from({ length: flat.length / 3 }, (_, i) =>
      this.camera.project(placed(this.pose, flat[3 * i] * u, flat[3 * i + 1] * v, flat[3 * i + 2] * w)));
  }
}

/** Each edge's two vertices and two faces. */
function sharedEdges(faces) {
  const edges = new Map();
  faces.forEach((from, corner) => {
    const [to, face] = [faces[corner % 3 === 2 ? corner - 2 : corner + 1], Math.floor(corner / 3)];
    const key = Math.min(from, to) * 65536 + Math.max(from, to);
    if (edges.has(key)) edges.get(key).push(face);
    else edges.set(key, [from, to, face]);
  });
  return [...edges.values()].filter((edge) => edge.length > 3);
}

function convexHull(points) {
  const half = (sorted) => {
    const chain = [];
    for (const [x, y] of sorted) {
      while (chain.length > 1) {
        const [[ax, ay], [bx, by]] = chain.slice(-2);
        if ((bx - ax) * (y - ay) > (by - ay) * (x - ax)) break;
        chain.pop();
      }
      chain.push([x, y]);
    }
    return chain.slice(0, -1);
  };
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(sorted), ...half(sorted.toReversed())];
}
