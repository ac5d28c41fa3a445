// The vehicles, on the photo and on the plan. A suggestion is dashed and amber.

import { apart } from "../camera.js";
import { constants } from "../page.js";
import { disc, paint, pathOf, write } from "../stage.js";
import { footprint, placed, seen } from "./shapes.js";
import { isVehicle } from "./work.js";

const SUGGESTED = "#ffb347";
const SMALLEST_WITH_LINES_PX = 30;

const colourOf = (item) =>
  item.offer ? SUGGESTED : isVehicle(item) ? constants.typeColours[item.kind] ?? "#35d0b4" : "#c3ccd9";

/** Where a vehicle is held to turn it. */
export const handleOf = (pose) => placed(pose, pose.size_m[0] / 2 + 1.2, 0);

export function farthestFirst(work) {
  const range = ({ pose }) => (pose ? apart(pose.position, work.camera.position) : 1e9);
  return work.items.toSorted((a, b) => range(b) - range(a));
}

export function drawInPhoto(context, view, work, item, { isSelected = false, withBox = false } = {}) {
  const [colour, [left, top, right, bottom]] = [colourOf(item), work.boxOf(item)];
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom]].map((each) => view.toScreen(each));
  if (item.pose) {
    const own = seen(work.camera, item.pose);
    view.inContent(context, [0, 0], (px) => {
      const dash = item.offer ? [5 * px, 4 * px] : [];
      paint(context, own.outline, { fill: colour, opacity: isSelected ? 0.08 : 0.16 });
      paint(context, own.outline, { stroke: "#000", width: 3.5 * px, opacity: 0.55 });
      if (isSelected || bottom - top > SMALLEST_WITH_LINES_PX * px) {
        paint(context, own.lines, { stroke: colour, width: 0.9 * px, opacity: isSelected ? 1 : 0.6 });
      }
      paint(context, own.outline, { stroke: isSelected ? "#fff" : colour, width: 1.7 * px, dash });
    });
    const onScreen = (point) => view.pixelOf(point) && view.toScreen(view.pixelOf(point));
    if (isSelected && !withBox) drawFootprint(context, item, onScreen, { stroke: "#fff", width: 1.5 }, true);
  }
  if (withBox || !item.pose || (isSelected && item.is_box_corrected)) {
    const stroke = isSelected ? "#fff" : colour;
    paint(context, pathOf(corners, { closed: true }), { stroke, width: withBox ? 1.5 : 1, dash: withBox ? [] : [3, 3] });
  }
  if (withBox) for (const corner of corners) paint(context, disc(corner, 4), { fill: "#fff", stroke: "#000" });
  if (!isVehicle(item)) write(context, "?", view.toScreen([(left + right) / 2, (top + bottom) / 2]), colour);
}

export function drawInPlan(context, plan, item, { isSelected = false } = {}) {
  if (!item.pose) return;
  const colour = colourOf(item);
  const style = { fill: `${colour}55`, stroke: isSelected ? "#fff" : colour, width: 1.3, dash: item.offer ? [3, 2] : [] };
  drawFootprint(context, item, (point) => plan.toScreen(point), style, isSelected);
}

function drawFootprint(context, { pose }, onScreen, style, withHandle) {
  const [length, width] = pose.size_m;
  const corners = footprint(pose).map(onScreen);
  paint(context, pathOf([...corners, corners[0]]), style);
  const nose = [[0.2, 0.3], [0.42, 0], [0.2, -0.3]].map(([x, y]) => onScreen(placed(pose, x * length, y * width)));
  paint(context, pathOf(nose), { stroke: style.stroke, width: style.width });
  const handle = withHandle && onScreen(handleOf(pose));
  if (!handle) return;
  paint(context, pathOf([onScreen(placed(pose, length / 2, 0)), handle]), { stroke: "#fff" });
  paint(context, disc(handle, 5), { fill: "#fff", stroke: "#000" });
}
