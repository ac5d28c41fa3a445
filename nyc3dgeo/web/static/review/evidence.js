// A vehicle's sightings, each with its picture and why it was matched.

import { counted, el } from "../page.js";

const AT_ONCE = 24;
const REASONS = {
  place: "same place",
  motion: "its motion",
  appearance: "looks alike",
  matcher: "full comparison",
  correction: "a person said so",
};

/** With `picked`, a set of sightings' ids, they can be ticked. Shift ticks a whole run. */
export function evidence(vehicle, { picked, changed, most = AT_ONCE } = {}) {
  const { sightings, links } = vehicle;
  const numbers = new Map(sightings.map(({ id }, i) => [id, i + 1]));
  const reasons = towards(sightings[0]?.id, links);
  const list = el("ol", { className: "sightings" });
  let lastTicked;

  function tick(index, { shiftKey, target }) {
    const [from, to] = [shiftKey ? lastTicked ?? index : index, index].sort((a, b) => a - b);
    for (const { id } of sightings.slice(from, to + 1)) picked[target.checked ? "add" : "delete"](id);
    list.querySelectorAll("input").forEach((box, i) => (box.checked = picked.has(sightings[i].id)));
    lastTicked = index;
    changed();
  }

  function card({ id, photo, photo_id, score, seen_at }) {
    const number = numbers.get(id);
    const box = picked && el("input", { type: "checkbox", ariaLabel: photo, onclick: (event) => tick(number - 1, event) });
    const link = reasons.get(id);
    const why = link && el(
      "p",
      { className: link.probability < 0.9 ? "warn" : "quiet" },
      `With ${numbers.get(link.to)}: ${REASONS[link.decided_by]}, ${percent(link.probability)}`,
    );
    return el(
      "li",
      {},
      el("label", {}, el("img", { src: `api/sightings/${id}/picture`, alt: "", loading: "lazy" }), box),
      el("a", { href: `label#${photo_id}`, title: photo }, `${number}. ${photo}`),
      el("p", {}, [seen_at?.slice(11), `score ${percent(score)}`].filter(Boolean).join(" · ")),
      why,
    );
  }

  const more = el("button", { onclick: showMore }, "Show more");
  function showMore() {
    list.append(...sightings.slice(list.children.length, list.children.length + most).map(card));
    more.hidden = list.children.length === sightings.length;
  }
  showMore();
  return [heading(vehicle), el("p", { className: "quiet" }, facts(vehicle)), list, el("p"), more];
}

/** The links make a tree, so each sighting but the first has one that leads towards the first. */
function towards(first, links) {
  const bothWays = links.flatMap((link) => [
    { ...link, from: link.sighting_id, to: link.other_sighting_id },
    { ...link, from: link.other_sighting_id, to: link.sighting_id },
  ]);
  const arriving = Map.groupBy(bothWays, ({ to }) => to);
  const found = new Map([[first, null]]);
  for (const id of found.keys()) {
    for (const link of arriving.get(id) ?? []) if (!found.has(link.from)) found.set(link.from, link);
  }
  return found;
}

const percent = (share) => `${Math.round(100 * share)}%`;

function heading({ id, colour, type, paint }) {
  return el("h2", {}, paint && el("i", { colour: paint }), ` Vehicle ${id}: ${colour ?? ""} ${type}`);
}

function facts({ state, speed_m_per_s, error_m, sightings, first_seen, last_seen, track, is_from_photos }) {
  return [
    state === "moving" ? `moving at ${Math.round(3.6 * speed_m_per_s)} km/h` : state === "unknown" ? null : state,
    `±${error_m.toFixed(1)} m`,
    is_from_photos ? counted(sightings.length, "sighting") : `track ${track} of a file`,
    first_seen && (first_seen === last_seen ? first_seen : `${first_seen} to ${last_seen.slice(11)}`),
  ].filter(Boolean).join(" · ");
}
