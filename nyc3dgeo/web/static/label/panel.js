// The fields beside the photo.

import { button } from "../keys.js";
import { $, counted, el } from "../page.js";
import { shapes } from "./shapes.js";
import { isVehicle } from "./work.js";

const SIDES = ["length", "width", "height"];
const CHECKS = ["has_bad_ground", "has_no_ground", "is_done"];
const ORIGINS = { drawn: "drawn", suggestion: "accepted suggestion", file: "from a file", click: "marked" };

export function wirePanel(desk) {
  for (const [type, own] of Map.groupBy(shapes.values(), (shape) => shape.type)) {
    $("shape").append(el("optgroup", { label: type }, own.map(({ name }) => new Option(name.replace("_", " "), name))));
  }
  const on = (id, run) => $(id).addEventListener("change", ({ target }) => {
    const { work } = desk;
    if (work && target.reportValidity()) run(work, target, work.selected);
  });
  on("shape", (_, { value }) => desk.useShape(value));
  on("heading", (work, { value }, item) =>
    work.put([work.reposed(item, { yaw: work.photo.north_yaw - (value * Math.PI) / 180 })]));
  SIDES.forEach((side, i) => on(side, (work, { value }, item) =>
    work.put([work.reposed(item, { size_m: item.pose.size_m.with(i, Number(value)) })])));
  on("occlusion", (work, { value }, item) => work.put([{ ...item, occlusion: value ? Number(value) : null }]));
  on("track", (work, { value }, item) => work.put([{ ...item, track: value.trim() || null }]));
  on("camera-height", (work, { value }) => work.raiseCamera(value - work.photo.height_m));
  on("light", (work, { value }) => work.edit({ light: value || null }));
  on("defect", (work, { value }) => work.edit({ defect: value.trim() || null }));
  for (const name of CHECKS) on(name, (work, { checked }) => work.edit({ [name]: checked }));
}

export function showPanel({ work, mode }) {
  const { sheet, selected, offered } = work;
  const vehicles = counted(sheet.labels.filter(isVehicle).length, "label");
  $("hint").hidden = Boolean(selected);
  $("hint").textContent = offered.length
    ? `${vehicles}, and ${counted(offered.length, "suggestion")} in amber. Enter goes through them.`
    : `${vehicles}. Double-click the ground to add one. Drag to slide it, and with Shift to turn it.`;
  fill("camera-height", (work.photo.height_m + sheet.camera_raise_m).toFixed(2));
  fill("light", sheet.light ?? "");
  fill("defect", sheet.defect ?? "");
  for (const name of CHECKS) $(name).checked = sheet[name];
  for (const [action, own] of [["armAdd", "add"], ["armMark", "mark"], ["editBox", "box"]]) {
    button(action).ariaPressed = mode === own;
  }
  button("undo").disabled = !work.past.length;
  button("redo").disabled = !work.undone.length;
  button("acceptAll").disabled = !offered.length;
  $("selected").hidden = !selected;
  if (selected) showItem(work, selected);
}

function showItem(work, item) {
  const { pose, offer } = item;
  const origin = offer ? `suggested, ${Math.round(100 * offer.score)}% sure` : ORIGINS[item.origin];
  const title = isVehicle(item) ? item.kind : "Not labelled";
  $("selected-title").replaceChildren(title, el("span", { className: "quiet" }, ` · ${origin}`));
  button("accept").hidden = !offer;
  button("editBox").hidden = $("pose").hidden = !pose;
  $("grades").hidden = !isVehicle(item);
  const hidden = work.hidden[item.key];
  const { options } = $("occlusion");
  options[0].text = hidden
    ? `${options[hidden.occlusion + 1].text} (${Math.round(100 * hidden.visible)}% shows)`
    : pose ? "as rendered" : "not said";
  fill("occlusion", item.occlusion === null || item.occlusion < 0 ? "" : Math.min(Math.round(item.occlusion), 3));
  fill("track", item.track ?? "");
  if (!pose) return;
  fill("shape", pose.shape);
  const heading = ((work.photo.north_yaw - pose.yaw) * 180) / Math.PI;
  fill("heading", (heading - 360 * Math.floor(heading / 360)).toFixed(1));
  SIDES.forEach((side, i) => fill(side, pose.size_m[i].toFixed(2)));
}

/** What is being typed stays. */
function fill(id, value) {
  if (document.activeElement !== $(id)) $(id).value = value;
}
