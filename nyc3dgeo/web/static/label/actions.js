// What the keys and buttons do to a photo's labels.

import { $, constants, counted, stepped, toast } from "../page.js";
import { withBox } from "./pointer.js";
import { shapes } from "./shapes.js";

const TYPES = Object.keys(constants.typeColours);
const DEGREE = Math.PI / 180;

export function labelActions(desk) {
  const onWork = (run) => (how) => desk.work && run(desk.work, how);
  const onItem = (run) => onWork((work, how) => work.selected && run(work, work.selected, how));
  const repose = (changes) =>
    onItem((work, item, how) => item.pose && work.put([work.reposed(item, changes(item.pose, how, work))]));
  const turn = (sign) => repose(({ yaw }, { isShifted }) => ({ yaw: yaw + sign * (isShifted ? 0.5 : 5) * DEGREE }));
  const toggle = (name) => onWork((work) => work.edit({ [name]: !work.sheet[name] }));
  const raise = (by) => onWork((work) => work.raiseCamera(work.sheet.camera_raise_m + by));
  const leftToRight = (work, items) => items.toSorted((a, b) => work.boxOf(a)[0] - work.boxOf(b)[0]);
  const pick = (work, item) => {
    work.select(item?.key ?? null);
    if (!item) return;
    const [left, top, right, bottom] = work.boxOf(item);
    desk.view.reveal([(left + right) / 2, (top + bottom) / 2]);
    if (item.pose) desk.plan.reveal(item.pose.position);
  };
  const selectNextOffer = (work) => pick(work, leftToRight(work, work.offered)[0]);
  const cycle = (step) => onWork((work) => {
    const items = leftToRight(work, work.items);
    pick(work, stepped(items, ({ key }) => key === work.selectedKey, step));
  });

  function nudge(work, { direction: [right, down], isShifted }) {
    const item = work.selected;
    if (!item) return desk.stage.pan([60 * right, 60 * down]);
    if (desk.mode === "box" || !item.pose) {
      const steps = isShifted ? [0, 0, right, down] : [right, down, 0, 0];
      return work.put([withBox(item, work.boxOf(item).map((px, i) => px + steps[i]))]);
    }
    const [[across, along], step] = [desk.plan.axes, isShifted ? 1 : 0.1];
    work.put([work.slid(item, [0, 1].map((i) => item.pose.position[i] + step * (right * across[i] + down * along[i])))]);
  }

  /** The same key again takes the type's next shape. */
  function retype(work, { key }) {
    const names = [...shapes.values()].filter(({ type }) => type === TYPES[key - 1]).map(({ name }) => name);
    desk.useShape(names[(names.indexOf(work.selected?.pose?.shape ?? desk.shape) + 1) % names.length]);
  }

  async function finish(work) {
    if (work.offered.length && work.state !== "flagged") {
      selectNextOffer(work);
      return toast(`Accept or delete ${counted(work.offered.length, "suggestion")} first.`);
    }
    if (!work.sheet.is_done) work.edit({ is_done: true });
    if (!(await desk.list.step(1))) toast("That was the last photo in the list.");
  }

  return {
    accept: [["Enter"], "Accept the suggestion, and pick the next", onWork((work) => {
      if (work.selected?.offer) work.put([work.selected]);
      selectNextOffer(work);
    })],
    acceptAll: [["Shift+Enter"], "Accept every suggestion", onWork((work) => work.offered.length && work.put(work.offered))],
    remove: [["Delete", "Backspace"], "Delete", onItem((work, item) => {
      work.remove(item);
      if (item.offer) selectNextOffer(work);
    })],
    finish: [["Space"], "Mark the photo as done, and go on", onWork(finish)],
    add: [["A"], "Add a vehicle at the pointer", onWork(() => desk.add(desk.placeAtPointer))],
    armAdd: [[], "Then click where it stands. Or point there, and press A", () => desk.arm("add")],
    mark: [["U"], "Mark a vehicle that cannot be labelled", onWork(() => desk.mark(desk.view.pointer ?? desk.view.centre))],
    armMark: [[], "Then click a vehicle that cannot be labelled. Or point at it, and press U", () => desk.arm("mark")],
    nextVehicle: [["."], "Pick the next vehicle", cycle(1)],
    previousVehicle: [[","], "Pick the previous vehicle", cycle(-1)],
    escape: [["Escape"], "Pick none", onWork((work) => (desk.mode ? desk.arm(null) : work.select(null)))],
    nudge: [["Arrows"], "Slide 0.1 m (Shift: 1 m), or pan", onWork(nudge)],
    turnLeft: [["Q"], "Turn left 5° (Shift: 0.5°)", turn(1)],
    turnRight: [["E"], "Turn right 5° (Shift: 0.5°)", turn(-1)],
    flip: [["F"], "Swap front and rear", repose(({ yaw }) => ({ yaw: yaw + Math.PI }))],
    drop: [["G"], "Stand it on the ground", repose(({ position }, _, work) => ({
      position: position.with(2, work.photo.ground.at(position)),
    }))],
    retype: [TYPES.map((_, i) => `${i + 1}`), TYPES.join(", "), onWork(retype)],
    editBox: [["B"], "Correct the box: drag, or arrows and Shift", onItem(() => desk.arm("box"))],
    resetBox: [["Shift+B"], "Take the shape's own box", onItem((work, item) =>
      item.pose && work.put([{ ...item, box: null, is_box_corrected: false }]))],
    occlusion: [["O"], "Next level of occlusion", onItem((work, item) =>
      work.put([{ ...item, occlusion: item.occlusion === null ? 0 : item.occlusion < 3 ? Math.floor(item.occlusion) + 1 : null }]))],
    lower: [["["], "Lower the camera 5 cm", raise(-0.05)],
    raise: [["]"], "Raise the camera 5 cm", raise(0.05)],
    light: [["D"], "Day or night", onWork((work) => work.edit({ light: work.sheet.light === "day" ? "night" : "day" }))],
    badGround: [["X"], "The ground plane is wrong", toggle("has_bad_ground")],
    noGround: [["Shift+X"], "No ground is visible", toggle("has_no_ground")],
    defect: [["J"], "Give a defect's reason", () => $("defect").focus()],
    undo: [["Ctrl+Z"], "Undo", onWork((work) => work.undo())],
    redo: [["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", onWork((work) => work.redo())],
    closeUp: [["Z"], "Zoom to the vehicle", onItem((work, item) => {
      const box = work.boxOf(item);
      desk.view.fit([box.slice(0, 2), box.slice(2)], 2.2, 12);
      if (item.pose) desk.plan.fit([item.pose.position], 1, 18);
    })],
    hideShapes: [["T"], "Show the shapes", () => desk.toggleShapes()],
  };
}
