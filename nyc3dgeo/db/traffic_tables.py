"""What the traffic queries read: what was watched, and each track cut into its events.

All of it is derived, by `pipeline.traffic` and the `trace_` functions. An azimuth is in radians
clockwise from the grid's north, and `since_s` and `until_s` are Unix times.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, Table, Text, func

from nyc3dgeo.db.declaring import INSTANT, geometry, link, metadata, numbers, required, table


def _each(kind: Any, *names: str) -> list[Column]:
    return [required(name, kind) for name in names]


# The ground that one camera sees, or one source of tracks.
table(
    "viewshed",
    link("camera", "CASCADE", nullable=True),
    link("source", "CASCADE", nullable=True),
    Column("sensor", Text),
    required("name", Text),
    *numbers("north_deg"),
    *numbers("height_m", "step_s", nullable=True),  # of the camera; between its looks
    Column("is_continuous", Boolean),  # it looks often enough to see every vehicle pass
    *numbers("margin_s", nullable=True),  # if not, the time either side that a look stands for
    *numbers("longest_gap_s", nullable=True),  # a longer time between looks ends a watch
    geometry("geom", "MULTIPOLYGON"),
)

# A run of looks. Photos with no time make one with none.
table(
    "watch",
    link("viewshed", "CASCADE"),
    Column("since", INSTANT),
    Column("until", INSTANT),
    required("n_looks", BigInteger),
)

table(
    "street_view",
    link("viewshed", "CASCADE"),
    required("street_id", BigInteger, index=True),
    *numbers("seen_m"),
)

# A sighting within its viewshed. With a row for each, foreign keys would cost more than the rest.
Table(
    "presence",
    metadata,
    required("vehicle_id", BigInteger),
    required("viewshed_id", BigInteger, index=True),
    required("street_id", BigInteger),  # 0 off the streets
    Column("seen_at", INSTANT),
    *numbers("x", "y"),
    *numbers("n_looks"),  # that it stands for: 1, unless a track's rows are unevenly spaced
    Index(None, "street_id", "seen_at"),
)

# A vehicle standing in one place.
_stop = table(
    "stop",
    link("vehicle", "CASCADE"),
    *_each(BigInteger, "sighting_id", "n_sightings"),  # the sighting that shows it best
    Column("since", INSTANT),
    Column("until", INSTANT),
    required("is_sure", Boolean),  # if not, its state is unknown and it may have been moving
    *_each(Boolean, "has_arrived", "has_left"),  # it was seen to
    required("is_in_view", Boolean),  # within a viewshed, where the shares of time are counted
    *numbers("margin_s", "x", "y", "azimuth", "heading_deg", "heading_error_deg", "error_m"),
    *numbers("length_m", "width_m"),
    *numbers("since_s", "until_s", nullable=True),
    Column("street_id", BigInteger, index=True),
    Column("is_on_right", Boolean),  # of the street as it is drawn
    *numbers("skew_deg", "curb_m", "junction_m", nullable=True),
    *numbers("sidewalk_share", "sidewalk_reach_m", nullable=True),
    Column("is_in_line", Boolean),
    Column("n_leaving_with", BigInteger),
    Column("n_passing", BigInteger),
    geometry("geom", "POINT"),
)

# A stretch of a track that was seen without a break. M is Unix time.
_trip = table(
    "trip",
    link("vehicle", "CASCADE"),
    *numbers("least_x", "greatest_x", "since_s", "until_s"),
    geometry("geom", "LINESTRINGM"),
)

# Boxes over x and time find what was nearby at the same moment.
for _table, _low, _high in ((_stop, "x", "x"), (_trip, "least_x", "greatest_x")):
    _corners = (
        func.point(_table.c[_low], _table.c.since_s),
        func.point(_table.c[_high], _table.c.until_s),
    )
    Index(f"{_table.name}_span_idx", func.box(*_corners), postgresql_using="spgist")

# A vehicle going one way along a street.
table(
    "passage",
    link("vehicle", "CASCADE"),
    *_each(BigInteger, "street_id", "sighting_id"),
    *_each(Boolean, "is_forward", "is_backing"),  # as the street is drawn; perhaps tail first
    *_each(INSTANT, "since", "until"),
    *numbers("distance_m", "speed_m_per_s", "against_m", "error_m", "heading_deg"),
    geometry("geom", "POINT", index=False),
    Index(None, "street_id", "since"),
    Index(None, "against_m"),
)

# Of a count line.
table(
    "crossing",
    link("vehicle", "CASCADE"),
    link("zone", "CASCADE"),
    required("crossed_at", INSTANT),
    required("is_rightward", Boolean),
)

# Through an intersection. An end that was not seen has no heading.
table(
    "turn",
    link("vehicle", "CASCADE"),
    required("intersection_id", BigInteger, index=True),
    required("entered_at", INSTANT),
    Column("from_street_id", BigInteger),
    Column("to_street_id", BigInteger),
    *numbers("from_heading_deg", "to_heading_deg", nullable=True),
)

# From the last sight of one camera to the first of the next.
table(
    "journey",
    link("vehicle", "CASCADE"),
    *_each(BigInteger, "from_viewshed_id", "to_viewshed_id"),
    *_each(BigInteger, "from_sighting_id", "to_sighting_id"),
    *_each(INSTANT, "departed_at", "arrived_at"),
    geometry("geom", "LINESTRING"),
)
