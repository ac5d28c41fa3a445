// The labelling page: which photo is open, and the ties between its parts.

import { apart } from "../camera.js";
import { bind, zoomActions } from "../keys.js";
import { api, toast } from "../page.js";
import { PhotoList } from "../photo-list.js";
import { PhotoView, loadPhoto } from "../photo-view.js";
import { PlanView } from "../plan-view.js";
import { Stage } from "../stage.js";
import { labelActions } from "./actions.js";
import { showPanel, wirePanel } from "./panel.js";
import { photoTool, planTool } from "./pointer.js";
import { Saver } from "./saver.js";
import { shapes } from "./shapes.js";
import { Work, blank } from "./work.js";

const CAR_M = 1.6;
const FRAMED_M = 70;
const MOST_HISTORIES = 20;

class Desk {
  view = new PhotoView();
  plan = new PlanView();
  list = new PhotoList((id) => this.open(id));
  saver = new Saver({ saved: (id, answer) => this.#saved(id, answer), dropped: (id) => this.open(id) });
  shape = "midsize_sedan"; // of the next one that is added
  mode = null;
  #works = new Map();
  #wanted;

  get stage() {
    return Stage.hovered ?? this.view;
  }

  get placeAtPointer() {
    const { stage, plan } = this;
    return stage.pointer ? stage.tool.groundAt(stage.pointer) : plan.tool.groundAt(plan.centre);
  }

  async open(id) {
    this.#wanted = id;
    const { drafts } = this.saver;
    const wasUnsaved = drafts.has(id);
    const [kept, read] = await Promise.all([loadPhoto(id), api(`photos/${id}/sheet`)]);
    const photo = kept.camera_id === read.sheet.camera_id ? kept : await loadPhoto(id, { afresh: true });
    if (this.#wanted !== id) return;
    const old = this.#works.get(id);
    const isCurrent = old && (wasUnsaved || drafts.has(id) || (old.version === read.version && !old.isUnsaved));
    const unsaved = drafts.has(id) && { sheet: drafts.get(id).sheet, isUnsaved: true };
    const work = isCurrent ? old : new Work(photo, { ...read, ...unsaved }, (how) => this.#changed(work, how));
    // After taking someone else's labels, undo brings one's own back.
    if (old?.isUnsaved && !isCurrent) work.past.push(old.committed);
    this.#remember(id, work);
    const isSameView = this.work?.photo.camera_id === photo.camera_id;
    [this.work, this.mode] = [work, null];
    this.view.show(photo);
    if (!isSameView) this.framePlan();
    this.#changed(work, {});
    this.list.point(photo);
    this.list.neighbour(1).then((next) => next && loadPhoto(next));
  }

  framePlan() {
    const { camera, items, photo } = this.work;
    const places = items.flatMap(({ pose }) => (pose && apart(pose.position, camera.position) < FRAMED_M ? [pose.position] : []));
    this.plan.frame(camera, Math.max(30, 2 * photo.height_m), places);
  }

  arm(mode) {
    this.mode = this.mode === mode ? null : mode;
    if (this.work) this.#changed(this.work, {});
  }

  toggleShapes() {
    this.hidesShapes = !this.hidesShapes;
    for (const stage of [this.view, this.plan]) stage.redraw();
  }

  useShape(name) {
    const { work } = this;
    this.shape = name;
    if (work.selected?.pose) work.put([work.reposed(work.selected, { shape: name, size_m: shapes.get(name).size })]);
    else toast(`The next vehicle is a ${name.replace("_", " ")}.`);
  }

  /** It heads as its nearest neighbour does, since traffic runs in lines. */
  add(position) {
    if (!position) return toast("That is above the ground. Point at where the vehicle stands.");
    const { type, size } = shapes.get(this.shape);
    const poses = this.work.items.flatMap(({ pose }) => pose ?? []);
    const [nearest] = poses.sort((a, b) => apart(a.position, position) - apart(b.position, position));
    const pose = { shape: this.shape, position, yaw: nearest?.yaw ?? this.work.camera.yaw, size_m: size };
    this.#putNew({ ...blank("drawn", type), pose });
  }

  /** The region is as large as a car would be there. */
  mark([x, y]) {
    const { camera, photo } = this.work;
    if (x < 0 || y < 0 || x > camera.size[0] || y > camera.size[1]) return;
    const place = photo.ground.under(camera, [x, y], CAR_M / 2);
    const range = place ? Math.hypot(...place.map((each, i) => each - camera.position[i])) : Infinity;
    const half = Math.min(Math.max((camera.focal[1] * CAR_M) / range, 24), camera.size[1] / 4) / 2;
    const box = [x - 1.5 * half, y - half, x + 1.5 * half, y + half];
    this.#putNew({ ...blank("click", "ignore"), box, is_box_corrected: true });
  }

  #putNew(label) {
    [this.mode, this.hidesShapes, this.work.selectedKey] = [null, false, label.key];
    this.work.put([label]);
  }

  #remember(id, work) {
    this.#works.delete(id);
    this.#works.set(id, work);
    if (this.#works.size > MOST_HISTORIES) this.#works.delete(this.#works.keys().next().value);
  }

  #changed(work, { isPreview = false, isEdit = false }) {
    if (isEdit) {
      work.isUnsaved = true;
      this.saver.save(work);
    }
    if (this.mode === "box" && !work.selected) this.mode = null;
    if (this.view.camera !== work.camera) this.view.lookThrough(work.camera, work.photo.lines);
    this.plan.camera = work.camera;
    for (const stage of [this.view, this.plan]) stage.redraw({ onlyLive: isPreview });
    if (!isPreview) showPanel(this);
  }

  #saved(id, { version, hidden, sheet }) {
    const work = this.#works.get(id);
    if (!work) return this.list.refreshProgress();
    if (sheet !== work.committed && !this.saver.drafts.has(id)) return; // another page's, taken over
    Object.assign(work, { version, hidden, isUnsaved: this.saver.drafts.has(id) });
    if (!work.isUnsaved) this.list.setState(id, work.state);
    if (work === this.work) showPanel(this);
  }
}

export const desk = new Desk();
const { view, plan, list, saver } = desk;
view.tool = photoTool(desk, view);
plan.tool = planTool(desk, plan);
wirePanel(desk);
bind({
  ...labelActions(desk),
  ...list.actions,
  ...view.layerActions,
  ...zoomActions(() => desk.stage, () => {
    view.fitAll();
    desk.framePlan();
  }),
});
saver.recover().then(() => list.start());
// A page whose server has gone may let go of its drafts only later.
setInterval(async () => (await saver.recover()).includes(desk.work?.photo.id) && desk.open(desk.work.photo.id), 3000);
