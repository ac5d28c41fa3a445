// One photo's sheet and its history. Sheets and labels never change: an edit makes new ones.

import { seen, shapes } from "./shapes.js";

const SAME_BOX = 0.5;

export const newKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export class Work {
  undone = [];
  past = [];
  selectedKey = null;
  #cameras = new Map();
  #offers = new WeakMap();

  /** `changed` is told of each edit, and whether it is only the middle of a drag. */
  constructor(photo, read, changed) {
    Object.assign(this, { photo, changed }, read);
    this.committed = this.sheet;
  }

  get camera() {
    return this.#cameraAt(this.sheet.camera_raise_m);
  }

  get state() {
    const { has_bad_ground, has_no_ground, defect, is_done } = this.sheet;
    return has_bad_ground || has_no_ground || defect !== null ? "flagged" : is_done ? "done" : "started";
  }

  /** The suggestions that are still open, each as the label that it would become. */
  get offered() {
    if (!this.#offers.has(this.camera)) {
      this.#offers.set(this.camera, this.suggestions.map(({ pose, box, score }) => ({
        ...blank("suggestion", shapes.get(pose.shape).type),
        pose: this.#recast(pose, this.#cameraAt(0), this.camera),
        offer: { box, score },
      })));
    }
    // One that is dragged or drawn over a suggestion answers it, once it is let go.
    const taken = [...this.sheet.settled, ...this.committed.labels.filter(isVehicle).map((each) => this.boxOf(each))];
    return this.#offers.get(this.camera).filter(({ offer }) => !taken.some((box) => overlap(box, offer.box) >= SAME_BOX));
  }

  get items() {
    return [...this.sheet.labels, ...this.offered];
  }

  get selected() {
    return this.items.find(({ key }) => key === this.selectedKey);
  }

  boxOf(label) {
    return label.box ?? seen(this.camera, label.pose).box;
  }

  liftOf({ position }) {
    return position[2] - this.photo.ground.at(position);
  }

  select(key) {
    this.selectedKey = key;
    this.changed({});
  }

  /** A drag's previews make one step of the history between them. */
  edit(changes, { isPreview = false } = {}) {
    this.sheet = { ...this.sheet, ...changes };
    if (!isPreview) [this.past, this.undone, this.committed] = [[...this.past, this.committed], [], this.sheet];
    this.changed({ isPreview, isEdit: !isPreview });
  }

  undo() {
    this.#travel(this.past, this.undone);
  }

  redo() {
    this.#travel(this.undone, this.past);
  }

  /** Adds these labels, or replaces those with their keys. A suggestion among them is accepted. */
  put(items, options) {
    const labels = new Map(this.sheet.labels.map((label) => [label.key, label]));
    for (const { offer, ...label } of items) labels.set(label.key, label);
    this.edit({ labels: [...labels.values()], settled: this.#settling(items) }, options);
  }

  remove(item) {
    const labels = this.sheet.labels.filter(({ key }) => key !== item.key);
    // The suggestion under a deleted vehicle goes with it. That under a bare box may take its place.
    const answered = item.offer ? item : { offer: item.pose && { box: this.boxOf(item) } };
    this.edit({ labels, settled: this.#settling([answered]) });
  }

  /** A box that a person has corrected keeps its distances from the shape's own. */
  reposed(item, changes) {
    const pose = { ...item.pose, ...changes };
    const [before, after] = [item.pose, pose].map((each) => seen(this.camera, each).box);
    const box = item.is_box_corrected ? item.box.map((px, i) => px + after[i] - before[i]) : null;
    const kind = changes.shape ? shapes.get(pose.shape).type : item.kind;
    return { ...item, pose, box, kind, is_adjusted: item.origin !== "drawn" };
  }

  /** At another place, as far above the ground as it was. */
  slid(item, [x, y]) {
    return this.reposed(item, { position: [x, y, this.photo.ground.at([x, y]) + this.liftOf(item.pose)] });
  }

  /** The vehicles keep their places in the photo, so their sizes show whether the height is right. */
  raiseCamera(by) {
    const camera_raise_m = Math.round(Math.max(by, 0.2 - this.photo.height_m) * 1000) / 1000;
    const labels = this.sheet.labels.map((label) => {
      if (!label.pose) return label;
      const pose = this.#recast(label.pose, this.camera, this.#cameraAt(camera_raise_m));
      return { ...label, pose, box: label.is_box_corrected ? label.box : null, is_adjusted: label.origin !== "drawn" };
    });
    this.edit({ camera_raise_m, labels });
  }

  #recast(pose, from, to) {
    if (from === to) return pose;
    const position = this.photo.ground.under(to, from.project(pose.position), this.liftOf(pose), pose.position);
    return position ? { ...pose, position } : pose;
  }

  #settling(items) {
    const boxes = items.flatMap(({ offer }) => (offer ? [offer.box] : []));
    return [...new Set([...this.sheet.settled, ...boxes])];
  }

  #cameraAt(raise) {
    if (!this.#cameras.has(raise)) this.#cameras.set(raise, this.photo.camera.raised(raise));
    return this.#cameras.get(raise);
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.committed);
    this.sheet = this.committed = from.pop();
    this.changed({ isEdit: true });
  }
}

export const isVehicle = ({ kind }) => kind !== "ignore";

export function blank(origin, kind) {
  const unsaid = { track: null, pose: null, box: null, occlusion: null };
  return { key: newKey(), origin, kind, is_adjusted: false, is_box_corrected: false, ...unsaid };
}

function overlap(a, b) {
  const area = ([left, top, right, bottom]) => Math.max(right - left, 0) * Math.max(bottom - top, 0);
  const shared = area(a.map((px, i) => (i < 2 ? Math.max : Math.min)(px, b[i])));
  return shared / (area(a) + area(b) - shared);
}
