// The camera of geometry/camera.py, and the ground. A test holds the two to the same pixels.

const WIDEST_ANGLE = (89.5 * Math.PI) / 180;
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export class Camera {
  constructor(described) {
    Object.assign(this, described);
    this.isDistorted = this.distortion.some(Boolean);
  }

  raised(by) {
    return new Camera({ ...this, position: this.position.with(2, this.position[2] + by) });
  }

  /** The direction in which it looks, on the map. */
  get yaw() {
    const [, down, forward] = this.rotation;
    return Math.atan2(forward[1] - 0.01 * down[1], forward[0] - 0.01 * down[0]);
  }

  /** NaN for a point behind it. */
  project([x, y, z]) {
    const offset = [x - this.position[0], y - this.position[1], z - this.position[2]];
    const [right, down, forward] = this.rotation;
    const depth = dot(forward, offset);
    if (!(depth > 0)) return [NaN, NaN];
    let point = [dot(right, offset) / depth, dot(down, offset) / depth];
    if (this.is_fisheye) point = withRadius(point, Math.atan);
    if (this.isDistorted) point = this.#distort(point);
    return [point[0] * this.focal[0] + this.centre[0], point[1] * this.focal[1] + this.centre[1]];
  }

  /** The unit direction through a pixel. */
  ray(pixel) {
    let point = this.#undistort(pixel.map((px, i) => (px - this.centre[i]) / this.focal[i]));
    if (this.is_fisheye) point = withRadius(point, (angle) => Math.tan(Math.min(angle, WIDEST_ANGLE)));
    const [right, down, forward] = this.rotation;
    const length = Math.hypot(...point, 1);
    return forward.map((ahead, i) => (point[0] * right[i] + point[1] * down[i] + ahead) / length);
  }

  #distort(point) {
    const [k1, k2, p1, p2, k3, k4, k5, k6] = this.distortion;
    const beyond = Math.max(Math.hypot(...point) / this.fold_radius, 1);
    const [x, y] = [point[0] / beyond, point[1] / beyond];
    const r = x * x + y * y;
    const radial = this.is_fisheye
      ? 1 + r * (k1 + r * (k2 + r * (k3 + r * k4)))
      : (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)));
    const prism = this.is_fisheye ? r : 0;
    return [
      beyond * (x * radial + 2 * p1 * x * y + p2 * (r + 2 * x * x) + k5 * prism),
      beyond * (y * radial + 2 * p2 * x * y + p1 * (r + 2 * y * y) + k6 * prism),
    ];
  }

  #undistort(target) {
    let [x, y] = target;
    for (let step = 0; this.isDistorted && step < 20; step++) {
      const here = this.#distort([x, y]);
      const slope = (to) => this.#distort(to).map((there, i) => (there - here[i]) / 1e-7);
      const [[a, c], [b, d]] = [slope([x + 1e-7, y]), slope([x, y + 1e-7])];
      const [u, v] = [target[0] - here[0], target[1] - here[1]];
      x += (d * u - b * v) / (a * d - b * c);
      y += (a * v - c * u) / (a * d - b * c);
    }
    return [x, y];
  }
}

function withRadius([x, y], newRadius) {
  const radius = Math.max(Math.hypot(x, y), 1e-12);
  return [(x * newRadius(radius)) / radius, (y * newRadius(radius)) / radius];
}

export const wrapped = (angle) => Math.atan2(Math.sin(angle), Math.cos(angle));

/** Heights on a fan around the camera: a row for each range, a column for each bearing. */
export class Ground {
  constructor(described) {
    Object.assign(this, described);
  }

  at([x, y]) {
    const { ranges, heights } = this;
    const [east, north] = [x - this.centre[0], y - this.centre[1]];
    const range = Math.min(Math.hypot(east, north), ranges.at(-1));
    const ring = Math.max(ranges.findIndex((each) => each >= range), 1);
    const [first, last] = this.bearings;
    const share = 0.5 + wrapped(Math.atan2(north, east) - (first + last) / 2) / (last - first);
    const spoke = Math.min(Math.max(share, 0), 1 - 1e-9) * (heights[0].length - 1);
    const left = Math.floor(spoke);
    const across = (row) => row[left] + (row[left + 1] - row[left]) * (spoke - left);
    const outward = (range - ranges[ring - 1]) / (ranges[ring] - ranges[ring - 1]);
    return across(heights[ring - 1]) * (1 - outward) + across(heights[ring]) * outward;
  }

  /** Where a pixel's ray comes down to `lift` above the ground, or null if it never does.
   *
   * Of several such places it takes the one nearest to `hint`, so that a vehicle which is being
   * dragged does not jump onto a hedge that the raster takes for ground.
   */
  under(camera, pixel, lift = 0, hint = camera.position) {
    const ray = camera.ray(pixel);
    const along = (distance) => camera.position.map((start, i) => start + distance * ray[i]);
    const isAbove = (distance) => along(distance)[2] > this.at(along(distance)) + lift;
    const hits = [];
    for (let near = 0.1; near < 2 * this.ranges.at(-1); near *= 1.02) {
      let [low, high] = [near, near * 1.02];
      if (!isAbove(low) || isAbove(high)) continue;
      while (high - low > 1e-4) {
        if (isAbove((low + high) / 2)) low = (low + high) / 2;
        else high = (low + high) / 2;
      }
      hits.push(along(low));
    }
    return hits.sort((a, b) => apart(a, hint) - apart(b, hint))[0] ?? null;
  }
}

export const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
