// The review page: flags, the chosen vehicle, and verdicts on it.

import { bind, button, zoomActions } from "../keys.js";
import { $, api, constants, el, stepped, toast, untilCaughtUp } from "../page.js";
import { evidence } from "./evidence.js";
import { VehicleMap } from "./vehicle-map.js";

export const map = new VehicleMap(choose);
const picked = new Set();
let vehicle, other, isMerging, isBusy, wanted;
let corrections = [];

async function choose(id, { centred = false } = {}) {
  wanted = id;
  const found = await api(`vehicles/${id}`);
  if (wanted !== id) return;
  if (isMerging) other = id === vehicle.id ? null : found;
  else show(found);
  if (centred) map.fit([[found.x, found.y]], 1, Math.max(map.scale, 8));
  update();
}

function show(found) {
  [vehicle, other, isMerging] = [found, null, false];
  picked.clear();
  $("vehicle").replaceChildren(...(found ? evidence(found, { picked, changed: update }) : []));
  history.replaceState(null, "", `#${found?.id ?? ""}`);
}

function update() {
  map.chosen = [vehicle, other].filter(Boolean);
  map.redraw({ onlyLive: true });
  $("hint").hidden = Boolean(vehicle);
  const asking = isMerging ? [el("p", { className: "warn" }, "Click the other vehicle on the map.")] : [];
  $("other").replaceChildren(...(other ? evidence(other, { most: 2 }) : asking));
  button("reject").disabled = isBusy || !picked.size;
  button("split").disabled = isBusy || !picked.size || picked.size === vehicle.sightings.length;
  button("merge").disabled = isBusy || !vehicle?.is_from_photos;
  button("merge").ariaPressed = Boolean(isMerging);
  button("merge").textContent = other ? `Merge ${vehicle.id} and ${other.id}` : "Merge with…";
}

async function decide(path, options = { method: "POST" }) {
  if (isBusy) return;
  isBusy = true;
  update();
  try {
    await api(path, options);
    await untilCaughtUp();
    const ids = map.chosen.map(({ id }) => id);
    show(await Promise.any(ids.map((id) => api(`vehicles/${id}`))).catch(() => null));
    await Promise.all([map.refresh(), showLists()]);
  } finally {
    isBusy = false;
    update();
  }
}

const withdraw = ({ id }) => decide(`corrections/${id}`, { method: "DELETE" });

async function showLists() {
  corrections = await api("corrections");
  $("corrections").replaceChildren(...corrections.map((each) => el(
    "li",
    { className: "item", title: each.photo },
    el("span", {}, `${each.what} · ${each.photo}`),
    el("button", { className: "small", onclick: () => withdraw(each) }, "Undo"),
  )));
  if (!corrections.length) $("corrections").append(el("li", { className: "quiet" }, "None yet"));
  const { flags, is_matched } = await api("flags");
  map.flags = flags;
  map.redraw();
  $("flags").replaceChildren(...flags.map(flagList));
  const due = el("div", {}, "The vehicles are out of date.", el("button", { onclick: () => decide("job") }, "Match now"));
  $("banners").replaceChildren(...(is_matched ? [] : [due]));
}

function flagList({ title, colour, rows, note }) {
  const total = rows[0]?.total ?? 0;
  const count = total > rows.length ? `the ${rows.length} longest of ${total.toLocaleString("en")}` : total;
  const item = ({ vehicle_id, type, place, since, duration_s }) => el(
    "button",
    { className: "item", title: since ?? "", onclick: ({ currentTarget }) => {
      for (const each of flagButtons()) each.ariaCurrent = each === currentTarget;
      choose(vehicle_id, { centred: true });
    } },
    el("span", {}, [type, place].filter(Boolean).join(" · ")),
    el("span", { className: "quiet" }, duration(duration_s ?? 0)),
  );
  return el(
    "section",
    {},
    el("h2", {}, el("i", { colour }), title, el("span", { className: "quiet" }, count)),
    !total && note && el("p", { className: "quiet" }, note.replaceAll("`", "")),
    el("ol", {}, rows.map((row) => el("li", {}, item(row)))),
  );
}

const duration = (s) => (s < 100 ? `${Math.round(s)} s` : `${Math.round(s / 60)} min`);
const flagButtons = () => [...$("flags").querySelectorAll("button")];

function stepFlag(step) {
  const next = stepped(flagButtons(), (each) => each.ariaCurrent === "true", step);
  next?.scrollIntoView({ block: "nearest" });
  next?.click();
}

function stepVehicle(step) {
  const next = stepped(map.vehicles, ({ id }) => id === wanted, step);
  if (next) choose(next.id);
}

const onPicked = (path) => () =>
  picked.size
    ? decide(path(), { method: "POST", body: { sightings: [...picked] } })
    : toast("Tick one or more sightings first.");

function merge(wants = true) {
  if (wants && other) return decide(`vehicles/${vehicle.id}/merge/${other.id}`);
  [isMerging, other] = [wants && vehicle && !isMerging, null];
  update();
}

bind({
  nextFlag: [["N"], "Next flag", () => stepFlag(1)],
  previousFlag: [["P"], "Previous flag", () => stepFlag(-1)],
  nextVehicle: [["."], "Next vehicle in view", () => stepVehicle(1)],
  previousVehicle: [[","], "Previous vehicle in view", () => stepVehicle(-1)],
  tick: [["T"], "Go to the sightings: Tab moves, Space ticks", () => $("vehicle").querySelector("input")?.focus()],
  reject: [["X", "Delete"], "The ticked sightings are no vehicles", onPicked(() => "rejections")],
  split: [["S"], "The ticked sightings are another vehicle", onPicked(() => `vehicles/${vehicle.id}/split`)],
  merge: [["M"], "Pick a vehicle to merge with; again to merge", () => merge()],
  escape: [["Escape"], "Do not merge", () => merge(false)],
  undo: [["Ctrl+Z"], "Undo the last correction", () => corrections.length && withdraw(corrections[0])],
  pan: [["Arrows"], "Pan", ({ direction }) => map.pan(direction.map((each) => 80 * each))],
  ...zoomActions(() => map, () => map.fitAll()),
});
$("legend").prepend(...Object.entries(constants.typeColours).map(([type, colour]) =>
  el("div", { className: "chip" }, el("i", { colour }), type)));
update();
showLists();
map.fitAll().then(() => Number(location.hash.slice(1)) && choose(Number(location.hash.slice(1))));
