"""Gathers what the report shows of the traffic queries."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from nyc3dgeo.output import flow_sections, place_sections
from nyc3dgeo.output.charts import Section
from nyc3dgeo.output.figures import durations, period
from nyc3dgeo.output.palette import BLOCKING, OFFENCES
from nyc3dgeo.output.pictures import as_jpeg, draw_boxes, window_around
from nyc3dgeo.output.report import Incident, Incidents, Traffic
from nyc3dgeo.pipeline.answers import Answers
from nyc3dgeo.pipeline.scope import Scope
from nyc3dgeo.pipeline.shots import Shot, from_each, read_shots

_SECTIONS = {
    "counts": flow_sections.counts,
    "turns": flow_sections.turns,
    "speeds": flow_sections.speeds,
    "journeys": flow_sections.journeys,
    "blocked": place_sections.blocked,
    "occupancy": place_sections.occupancy,
    "density": place_sections.density,
    "by_hour": place_sections.by_hour,
    "coverage": place_sections.coverage,
}
_MOST_OF_AN_OFFENCE, _MOST_BLOCKING, _MOST_RINGS = 24, 6, 500
_WIDTH_PX, _QUALITY = 540, 80


def gather_traffic(scope: Scope, answers: Answers) -> Traffic:
    frames = {name: _in_zone(frame, scope) for name, frame in answers.frames.items()}
    unanswered, sections = defaultdict(list), dict[str, Section]()
    for name in (*OFFENCES, *_SECTIONS):
        if name in answers.missing or (name in _SECTIONS and frames[name].empty):
            reason = answers.missing.get(name, "Too little was seen to measure anything.")
            unanswered[reason].append(name.replace("_", "-"))
        elif name in _SECTIONS:
            sections[name] = _SECTIONS[name](frames[name])
    asked = {name: kind for name, kind in OFFENCES.items() if name not in answers.missing}
    incidents = [
        Incidents(title, colour, len(rows), _longest(scope, rows, _MOST_OF_AN_OFFENCE, colour))
        for name, (title, colour) in asked.items()
        for rows in [frames[name]]
    ]
    if len(events := frames["blocked"].query("unit == 'event'")):
        shown = _longest(scope, events.rename(columns={"name": "street"}), _MOST_BLOCKING, BLOCKING)
        incidents.append(Incidents("Blocking a zone", BLOCKING, len(events), shown))
    rings = [
        (scope.frame.local(np.array(place.coords[0])), title, colour)
        for name, (title, colour) in asked.items()
        for place in frames[name].geometry[:_MOST_RINGS]
    ]
    zones = [
        (scope.frame.polygons(np.array([zone.geometry])), zone.name, zone.kind)
        for zone in frames["zones"].itertuples()
    ]
    in_view = place_sections.ground_in_view(frames["coverage"]).simplify(0.2)
    return Traffic(
        incidents,
        sections,
        dict(unanswered),
        rings,
        zones,
        scope.frame.polygons(np.array([in_view])),
    )


def _in_zone(frame: pd.DataFrame, scope: Scope) -> pd.DataFrame:
    if scope.zone.key != "UTC":  # then it is the database's own, which the frames are in
        return frame
    times = frame.select_dtypes("datetimetz")
    return frame.assign(**{name: times[name].dt.tz_convert(scope.zone) for name in times})


def _longest(scope: Scope, rows: pd.DataFrame, most: int, colour: str) -> list[Incident]:
    rows = rows.sort_values("duration_s", ascending=False, kind="stable").head(most)
    if rows.empty:
        return []
    jpegs = _close_ups(scope, rows.sighting_id.tolist(), colour)
    return [_incident(row, jpegs.get(row["sighting_id"])) for row in rows.to_dict("records")]


def _incident(row: dict[str, Any], jpeg: bytes | None) -> Incident:
    known = {name: value for name, value in row.items() if not pd.isna(value) and value != ""}
    name = f"Track {known['track']}" if "track" in known else f"Vehicle {known['vehicle_id']}"
    what = " ".join(known[each] for each in ("colour", "type") if each in known)
    facts = [
        known.get("street"),
        "since" in known and period(known["since"], known["until"]),
        known.get("duration_s") and f"Seen for {durations([known['duration_s']])[0]}",
        f"Placed to ±{known['error_m']:.1f} m",
        known.get("photo"),
    ]
    return Incident(f"{name}, {what}", [each for each in facts if each], jpeg)


def _close_ups(scope: Scope, sighting_ids: list[int], colour: str) -> dict[int, bytes]:
    boxes: dict[int, dict[int, list[float]]] = defaultdict(dict)
    for sighting_id, photo_id, *box in scope.conn.execute(
        """SELECT id, photo_id, x1, y1, x2, y2 FROM all_sightings
           WHERE id = ANY(%s) AND photo_id IS NOT NULL""",
        [sighting_ids],
    ):
        boxes[photo_id][sighting_id] = box

    def close_up(shot: Shot, box: list[float]) -> bytes:
        window = window_around(np.array(box), shot.width_px, shot.height_px)
        scale = min(_WIDTH_PX / (window[2] - window[0]), 1)
        image = shot.pixels(round(scale * max(shot.width_px, shot.height_px)))
        draw_boxes(image, {tuple(shot.as_shares(np.array(box))): ""}, colour, 2)
        x1, y1, x2, y2 = (window * scale).round().astype(int)
        return as_jpeg(image[y1:y2, x1:x2], _QUALITY)

    made = from_each(
        read_shots(scope.conn, boxes),
        lambda shot: {each: close_up(shot, box) for each, box in boxes[shot.id].items()},
    )
    return {each: jpeg for own in made.values() for each, jpeg in own.items()}
