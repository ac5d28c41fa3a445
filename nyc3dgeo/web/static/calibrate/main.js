// The calibration page: a photo, and one of two jobs on it.

import { bind, button, zoomActions } from "../keys.js";
import { $ } from "../page.js";
import { PhotoList } from "../photo-list.js";
import { PhotoView, loadPhoto } from "../photo-view.js";
import { PlanView } from "../plan-view.js";
import { Stage } from "../stage.js";
import { Pairing } from "./pairing.js";
import { Zoning } from "./zoning.js";

export const view = new PhotoView();
export const plan = new PlanView();
const list = new PhotoList(open);
const pairing = new Pairing(view, plan, () => open(view.photo.id, { afresh: true }));
const zoning = new Zoning(view, plan);
const stage = () => Stage.hovered ?? view;
let job = pairing;
let wanted;

async function open(id, options) {
  wanted = id;
  const photo = await loadPhoto(id, options);
  if (wanted !== id) return;
  const isSameView = view.photo?.camera_id === photo.camera_id;
  view.show(photo);
  if (!isSameView) framePlan();
  list.point(photo);
  await Promise.all([pairing.open(photo), zoning.open()]);
  enter(job);
}

function framePlan() {
  plan.frame(view.camera, Math.max(50, 3 * view.photo.height_m));
}

function enter(chosen) {
  job = chosen;
  for (const [own, id, action] of [[pairing, "pairing", "pairMode"], [zoning, "zoning", "zoneMode"]]) {
    $(id).hidden = own !== job;
    button(action).ariaPressed = own === job;
  }
  job.enter();
}

bind({
  pairMode: [["C"], "Calibrate the camera", () => enter(pairing)],
  zoneMode: [["Z"], "Draw zones and count lines", () => enter(zoning)],
  point: [["A"], "Click at the pointer", () => stage().tool.click(stage().pointer ?? stage().centre)],
  save: [["Ctrl+S"], "Save", () => job.save()],
  finishZone: [["Enter"], "Save the zone", () => job === zoning && job.save()],
  removeLast: [["Backspace"], "Remove the last point", () => job.removeLast()],
  undo: [["Ctrl+Z"], "Undo", () => job.undo()],
  clear: [["Shift+Backspace"], "Remove every point", () => job.clear()],
  pan: [["Arrows"], "Pan", ({ direction }) => stage().pan(direction.map((each) => 60 * each))],
  ...list.actions,
  ...view.layerActions,
  ...zoomActions(stage, () => {
    view.fitAll();
    framePlan();
  }),
});
list.start();
