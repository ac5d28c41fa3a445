"""The tables. Users read the views in `sql/views`; these may change with any migration.

Geometry columns get their SRID when the database gets its coordinate system.
"""

from typing import Any

from geoalchemy2 import Geometry, Raster
from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
    func,
    true,
)

metadata = MetaData(
    naming_convention={
        "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        "uq": "%(table_name)s_%(column_0_N_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)

_INSTANT = DateTime(timezone=True)
_BOX = ("x1", "y1", "x2", "y2")
_SIZE = ("length_m", "width_m", "height_m")


def _table(name: str, *items: Any) -> Table:
    key = Column("id", BigInteger, Identity(), primary_key=True)
    return Table(name, metadata, key, *items)


def _required(name: str, kind: Any, **options: Any) -> Column:
    return Column(name, kind, nullable=False, **options)


def _numbers(*names: str, nullable: bool = False) -> list[Column]:
    return [Column(name, Double, nullable=nullable) for name in names]


def _geometry(name: str, kind: str, *, nullable: bool = False, index: bool = True) -> Column:
    return Column(name, Geometry(kind, spatial_index=index, nullable=nullable), nullable=nullable)


def _link(table: str, on_delete: str, *, nullable: bool = False, prefix: str = "") -> Column:
    key = ForeignKey(f"{table}.id", ondelete=on_delete)
    return Column(f"{prefix}{table}_id", BigInteger, key, nullable=nullable, index=True)


# One row. NULL is not yet known.
Table(
    "settings",
    metadata,
    Column(
        "only_row", Boolean, CheckConstraint("only_row"), primary_key=True, server_default=true()
    ),
    Column("srid", Integer),
    Column("timezone", Text),
    Column("driving_side", Text, CheckConstraint("driving_side IN ('left', 'right')")),
    Column("sql_fingerprint", Text),
    Column("matcher", Text, comment="What made the vehicles"),
    Column("match_fingerprint", Text, comment="Of the inputs of the vehicles"),
)

# A file or folder that was loaded.
_table(
    "source",
    _required("kind", Text),
    _required("path", Text),
    _required("layer", Text, server_default=""),
    Column("scene", Text, comment="The scene file that names it"),
    Column("fingerprint", Text, comment="Of its content and of the options that it was read with"),
    _geometry("area", "POLYGON", nullable=True),
    _required("loaded_at", _INSTANT, server_default=func.now()),
    UniqueConstraint("kind", "path", "layer"),
)

# The city, as it was loaded.


def _layer(name: str, kind: str, *columns: Column) -> Table:
    return _table(name, _link("source", "CASCADE"), _geometry("geom", kind), *columns)


# Paved road, curb to curb.
_layer("roadbed", "MULTIPOLYGON", _required("is_intersection", Boolean))
_layer("sidewalk", "MULTIPOLYGON")

# Medians; a painted one is road.
_layer("median", "MULTIPOLYGON", _required("is_raised", Boolean))

# Building footprints; the height is above the building's ground.
_layer(
    "building",
    "MULTIPOLYGON",
    *_numbers("height_m", "ground_elevation_m", nullable=True),
)

# Centrelines that carry vehicles. A one-way street runs as drawn.
_layer(
    "street",
    "LINESTRING",
    Column("source_key", Text, comment="The OSM way or the city's segment id"),
    Column("name", Text),
    _required("two_way", Boolean),
    _required("level", SmallInteger, comment="-1 tunnel, 0 ground, 1 bridge"),
    _required("width_m", Double),
    _required("north_deg", Double, comment="Grid azimuth of true north"),
)

# Ground height in metres. Each raster reaches one cell past geom, for interpolation.
_layer(
    "elevation_tile",
    "POLYGON",
    _required("cell_m", Double),
    _required("rast", Raster(spatial_index=False)),
)

# Derived from the city by rebuild_roads().

# Where vehicles may drive, in small pieces that do not overlap.
_table(
    "road_surface",
    _geometry("geom", "POLYGON"),
)

# A straight piece of a street, with its carriageway as the zone.
_table(
    "road_segment",
    _required("street_id", BigInteger, index=True),
    _geometry("geom", "LINESTRING"),
    _geometry("zone", "POLYGON"),
    _required("heading_deg", Double),
    _required("two_way", Boolean),
)

# Where streets meet, with the lawful headings of them all.
_table(
    "junction",
    _geometry("geom", "POLYGON"),
    _required("headings_deg", ARRAY(Double)),
)

# Where road coverage or traffic direction is known.
_table(
    "mapped_area",
    _required("cue", Text),
    _geometry("geom", "POLYGON"),
)

# The look-ups probe these several times faster than the GiST index on the geometry.
for _name, _column in {
    "elevation_tile": "geom",
    "road_surface": "geom",
    "road_segment": "zone",
    "junction": "geom",
}.items():
    _box = func.box(metadata.tables[_name].c[_column])
    Index(f"{_name}_box_idx", _box, postgresql_using="spgist")

# Photos, and what was found in them.

# A pose and a lens. The frames of a fixed camera share one.
_table(
    "camera",
    _required("fingerprint", Text, unique=True),
    _geometry("geom", "POINT"),
    *_numbers("elevation_m", "height_above_ground_m", nullable=True),
    _required("cam_from_world", ARRAY(Double), comment="Rotation by rows, from the grid's axes"),
    *_numbers("heading_deg", "pitch_deg", "roll_deg"),
    _required("width_px", Integer),
    _required("height_px", Integer),
    *_numbers("focal_x_px", "focal_y_px", "cx_px", "cy_px"),
    _required("distortion", ARRAY(Double), comment="k1, k2, p1, p2, k3, k4, k5, k6"),
    _required("is_fisheye", Boolean, server_default=false()),
    Column("mask", LargeBinary, comment="WKB of the area that hides the street, in pixels"),
    *_numbers("position_accuracy_m", "height_accuracy_m"),
    *_numbers("angle_accuracy_deg", "tilt_accuracy_deg"),
    Column("height_note", Text, comment="Why its height is assumed, if it is"),
    Column(
        "origin_lonlat",
        ARRAY(Double),
        comment="Where the z = 0 of its local model meets the ground",
    ),
)

# A still or a video frame.
_table(
    "photo",
    _link("source", "RESTRICT"),
    _link("camera", "RESTRICT"),
    _required("name", Text, unique=True),
    _required("path", Text),
    Column("video_time_s", Double, comment="For a frame, its time in the video at path"),
    _required("content_hash", Text, index=True),
    Column("taken_at", _INSTANT, index=True),
    _required("active", Boolean, server_default=true(), comment="False once its scene drops it"),
    Column("split", Text, comment="train or test, where a data set says"),
    _link("source", "SET NULL", nullable=True, prefix="boxes_"),  # stands in for the detector
    Column("detector", Text),
    Column("searched_box", ARRAY(Double), comment="Where the camera put the street at the time"),
    Column("searched_scale", Double, comment="How closely the camera called for looking"),
    Column("fitted_rotation", ARRAY(Double), comment="cam_from_world, corrected by its vehicles"),
    Column("detect_fingerprint", Text, comment="Of the inputs of its detections"),
    Column("place_fingerprint", Text, comment="Of the inputs of its sightings"),
)

# A box in a photo. It outlasts a correction to the camera or the map.
_table(
    "detection",
    _link("photo", "CASCADE"),
    *_numbers(*_BOX),
    _required("score", Double, comment="The detector's own"),
    _required("azimuth_probabilities", ARRAY(REAL), comment="For 0, 5, ... 355 degrees"),
    _required("shape_probabilities", ARRAY(REAL)),
    _required("reaches", ARRAY(REAL), comment="Of the whole vehicle past each edge, in box sizes"),
    _required("reach_sigmas", ARRAY(REAL)),
    Column("embedding", LargeBinary, comment="A direction, in signed bytes"),
    Column("paint", ARRAY(REAL), comment="CIELAB"),
    Column("last_vehicle_id", BigInteger, comment="Lets a vehicle's id outlast its sightings"),
)

# A box from another detector's file.
_table(
    "given_box",
    _link("source", "CASCADE"),
    _link("photo", "CASCADE"),
    *_numbers(*_BOX, "score"),
    _required("class", Text),
    Column("azimuth_deg", Double),
)

# One physical vehicle. Triggers delete it when any of its sightings or photos goes.
_table(
    "vehicle",
    _required("type", Text),
    Column("colour", Text),
    Column("paint", Text, comment="#rrggbb"),
    _required("state", Text),
    _geometry("geom", "POINT"),
    _geometry("footprint", "POLYGON", index=False),
    _geometry("path", "LINESTRING", nullable=True),
    *_numbers("heading_deg", "heading_error_deg", "error_m", *_SIZE, "score"),
    *_numbers("elevation_m", "speed_m_per_s", nullable=True),
    _required("n_sightings", Integer),
    Column("first_seen", _INSTANT, index=True),
    Column("last_seen", _INSTANT),
)

# One vehicle at one time: placed from a detection, or loaded from a source of tracks.
_table(
    "sighting",
    _link("photo", "CASCADE", nullable=True),
    _link("detection", "CASCADE", nullable=True),
    _link("source", "CASCADE", nullable=True),
    _link("vehicle", "SET NULL", nullable=True),
    Column("track", Text, comment="The source's own name for the vehicle"),
    _required("method", Text),
    Column("seen_at", _INSTANT, index=True),
    _required("type", Text),
    Column("shape", Text),
    _geometry("geom", "POINT"),
    _geometry("footprint", "POLYGON"),
    *_numbers("heading_deg", *_SIZE, "error_m", "score"),
    *_numbers("elevation_m", "below_camera_m", "seen_heading_deg", nullable=True),
    Column("visible_fraction", Double),
    *_numbers("visual_score", "elevation_score", "coverage_score", nullable=True),
    *_numbers("orientation_score", "paper_score", nullable=True),
    Column("covariance", ARRAY(REAL), comment="Of x and y by rows, if the camera were exact"),
)

# Where a sighting's vehicle was at that time, given all its sightings.
_table(
    "track_point",
    _link("vehicle", "CASCADE"),
    _link("sighting", "CASCADE"),
    Column("seen_at", _INSTANT, index=True),
    _geometry("geom", "POINT"),
    *_numbers("heading_deg", "heading_error_deg", "error_m"),
    *_numbers("speed_m_per_s", "speed_error_m_per_s", nullable=True),
)

# Why two sightings are one vehicle. A vehicle's links join all its sightings, with no loop.
_table(
    "link",
    _link("vehicle", "CASCADE"),
    _link("sighting", "CASCADE"),
    _link("sighting", "CASCADE", prefix="other_"),
    _required("probability", Double),
    _required("decided_by", Text),
)

# People's work. Nothing here refers to a row that a rerun replaces, and no delete cascades to it.

# Ground truth. One with no source was made in the database.
_table(
    "label",
    _link("photo", "RESTRICT"),
    _link("source", "RESTRICT", nullable=True),
    Column("track", Text),
    _required("class", Text),
    *_numbers(*_BOX),
    *_numbers("occlusion", "truncated", nullable=True),
    _geometry("geom", "POINT", nullable=True),
    *_numbers("elevation_m", "heading_deg", *_SIZE, "range_m", nullable=True),
    Column("superseded_at", _INSTANT, comment="When a newer version of its file was loaded"),
)

# A person's verdict on the vehicle in a box, or on a pair of them.
_table(
    "correction",
    Column(
        "kind", Text, CheckConstraint("kind IN ('reject', 'same', 'different')"), nullable=False
    ),
    _link("photo", "RESTRICT"),
    _required("box", ARRAY(Double)),
    _link("photo", "RESTRICT", nullable=True, prefix="other_"),
    Column("other_box", ARRAY(Double)),
    _required("made_at", _INSTANT, server_default=func.now()),
)
