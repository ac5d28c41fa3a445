// What the mouse does, on the photo and on the plan.

import { apart } from "../camera.js";
import { pathOf } from "../stage.js";
import { drawInPhoto, drawInPlan, farthestFirst, handleOf } from "./drawing.js";
import { footprint, seen } from "./shapes.js";

const GRAB_PX = 8;
const TURN_PER_PX = Math.PI / 720;

/** `desk` has the `work`, the armed `mode`, and what adds a vehicle or a mark. */
export function photoTool(desk, view) {
  const isEditingBox = (item) => item && (desk.mode === "box" || !item.pose);
  const groundAt = (pixel, pose) => {
    const { work } = desk;
    return work.photo.ground.under(work.camera, pixel, pose ? work.liftOf(pose) : 0, pose?.position);
  };
  const holds = (item, pixel) => {
    if (item.pose) return contains(view, seen(desk.work.camera, item.pose).outline, pixel);
    const [left, top, right, bottom] = item.box;
    return left <= pixel[0] && pixel[0] <= right && top <= pixel[1] && pixel[1] <= bottom;
  };
  const edgesAt = (pixel) => {
    const { selected } = desk.work;
    if (!isEditingBox(selected)) return [];
    const [box, slack] = [desk.work.boxOf(selected), GRAB_PX / view.scale];
    const off = box.map((px, i) => (i < 2 ? px - pixel[i] : pixel[i - 2] - px));
    if (off.some((px) => px > slack)) return [];
    return [0, 1, 2, 3].filter((i) => off[i] > -slack && off[i] >= off[(i + 2) % 4]);
  };
  const shared = sharedTool(desk, view, {
    holds,
    groundAt,
    contentOf: (point) => desk.work.camera.project(point),
    draw: (context, item, isSelected) =>
      drawInPhoto(context, view, desk.work, item, { isSelected, withBox: isSelected && isEditingBox(item) }),
  });
  return {
    ...shared,
    hover(pixel) {
      const edges = desk.work ? edgesAt(pixel).join("") : "";
      const sides = { 0: "ew", 2: "ew", 1: "ns", 3: "ns", "01": "nwse", 23: "nwse", 12: "nesw", "03": "nesw" };
      return edges in sides ? `${sides[edges]}-resize` : shared.hover(pixel);
    },
    press(start, event) {
      const { work } = desk;
      if (!work) return;
      let edges = edgesAt(start);
      if (!edges.length) {
        const drag = shared.press(start, event);
        if (drag || !work.selected || work.selected.pose || !holds(work.selected, start)) return drag;
        edges = [0, 1, 2, 3];
      }
      const [item, box] = [work.selected, work.boxOf(work.selected)];
      return dragging(work, (pixel) =>
        withBox(item, box.map((px, i) => px + edges.includes(i) * (pixel[i % 2] - start[i % 2]))));
    },
    click(pixel) {
      if (desk.mode === "mark") desk.mark(pixel);
      else if (desk.work && !edgesAt(pixel).length) shared.click(pixel);
    },
  };
}

export function planTool(desk, plan) {
  return sharedTool(desk, plan, {
    holds: ({ pose }, place) =>
      pose && contains(plan, pathOf(footprint(pose).map((each) => plan.toScreen(each))), plan.toScreen(place)),
    groundAt: (place) => [...place, desk.work.photo.ground.at(place)],
    contentOf: (point) => point,
    draw: (context, item, isSelected) => drawInPlan(context, plan, item, { isSelected }),
  });
}

export function withBox(item, [x1, y1, x2, y2]) {
  const box = [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
  return { ...item, box, is_box_corrected: true };
}

function sharedTool(desk, stage, { holds, groundAt, contentOf, draw }) {
  const itemAt = (point) => {
    const { selected } = desk.work;
    return selected && holds(selected, point) ? selected : farthestFirst(desk.work).findLast((each) => holds(each, point));
  };
  const isOnHandle = (point) => {
    const pose = desk.mode !== "box" && desk.work.selected?.pose;
    return pose && apart(contentOf(handleOf(pose)), point) * stage.scale < GRAB_PX;
  };
  const isArmed = () => ["add", "mark"].includes(desk.mode);
  return {
    groundAt,
    hover(point) {
      if (!desk.work) return "";
      return isArmed() ? "crosshair" : isOnHandle(point) ? "grab" : itemAt(point) ? "move" : "";
    },
    press(start, { shiftKey, button }) {
      const { work } = desk;
      if (!work || isArmed()) return;
      const isTurning = isOnHandle(start);
      const item = isTurning ? work.selected : itemAt(start);
      if (!item?.pose) return;
      const { pose } = item;
      desk.wasSelected = item.key === work.selectedKey;
      work.select(item.key);
      if (isTurning) {
        return dragging(work, (point) => {
          const [x, y] = groundAt(point, pose) ?? handleOf(pose);
          return work.reposed(item, { yaw: Math.atan2(y - pose.position[1], x - pose.position[0]) });
        });
      }
      if (shiftKey || button === 2) {
        const across = (point) => stage.toScreen(point)[0] - stage.toScreen(start)[0];
        return dragging(work, (point) => work.reposed(item, { yaw: pose.yaw - TURN_PER_PX * across(point) }));
      }
      const middle = contentOf(pose.position);
      return dragging(work, (point) => {
        const place = groundAt(point.map((now, i) => middle[i] + now - start[i]), work.selected.pose);
        return place && work.slid(item, place);
      });
    },
    click(point) {
      const { work } = desk;
      if (!work || isOnHandle(point)) return;
      if (desk.mode === "add") return desk.add(groundAt(point));
      // A second click goes through to the vehicle behind.
      const under = farthestFirst(work).filter((each) => holds(each, point));
      const index = under.findIndex(({ key }) => key === work.selectedKey);
      const goesThrough = index < 0 || desk.wasSelected || !under[index].pose;
      work.select((goesThrough ? under.at(Math.max(index, 0) - 1) : under[index])?.key ?? null);
    },
    doubleClick(point) {
      if (desk.work && !itemAt(point)) desk.add(groundAt(point));
    },
    drawStill(context) {
      if (!desk.work || desk.hidesShapes) return;
      for (const item of farthestFirst(desk.work)) {
        if (item.key !== desk.work.selectedKey) draw(context, item, false);
      }
    },
    drawLive(context) {
      if (desk.work?.selected && !desk.hidesShapes) draw(context, desk.work.selected, true);
    },
  };
}

/** `moved` gives the label for a place of the pointer, or nothing where it cannot go. */
function dragging(work, moved) {
  return {
    move(point) {
      const item = moved(point);
      if (item) work.put([item], { isPreview: true });
    },
    release() {
      if (work.sheet !== work.committed) work.edit({});
    },
  };
}

function contains({ live }, path, [x, y]) {
  live.save();
  live.resetTransform();
  const isInside = live.isPointInPath(path, x, y);
  live.restore();
  return isInside;
}
