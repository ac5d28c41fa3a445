"""The tables. Users read the views in `sql/views`; these may change with any migration.

Geometry columns get their SRID when the database gets its coordinate system.
"""

from geoalchemy2 import Raster
from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
    func,
    true,
)

from nyc3dgeo.db.declaring import INSTANT, geometry, link, metadata, numbers, required, table

_BOX = ("x1", "y1", "x2", "y2")
_SIZE = ("length_m", "width_m", "height_m")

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
table(
    "source",
    required("kind", Text),
    required("path", Text),
    required("layer", Text, server_default=""),
    Column("scene", Text, comment="The scene file that names it"),
    Column("fingerprint", Text, comment="Of its content and of the options that it was read with"),
    geometry("area", "POLYGON", nullable=True),
    required("loaded_at", INSTANT, server_default=func.now()),
    UniqueConstraint("kind", "path", "layer"),
)

# The city, as it was loaded.


def _layer(name: str, kind: str, *columns: Column) -> Table:
    return table(name, link("source", "CASCADE"), geometry("geom", kind), *columns)


# Paved road, curb to curb.
_layer("roadbed", "MULTIPOLYGON", required("is_intersection", Boolean))
_layer("sidewalk", "MULTIPOLYGON")

# Medians; a painted one is road.
_layer("median", "MULTIPOLYGON", required("is_raised", Boolean))

# Building footprints; the height is above the building's ground.
_layer(
    "building",
    "MULTIPOLYGON",
    *numbers("height_m", "ground_elevation_m", nullable=True),
)

# Centrelines that carry vehicles. A one-way street runs as drawn.
_layer(
    "street",
    "LINESTRING",
    Column("source_key", Text, comment="The OSM way or the city's segment id"),
    Column("name", Text),
    required("two_way", Boolean),
    required("level", SmallInteger, comment="-1 tunnel, 0 ground, 1 bridge"),
    required("width_m", Double),
    required("north_deg", Double, comment="Grid azimuth of true north"),
)

# Ground height in metres. Each raster reaches one cell past geom, for interpolation.
_layer(
    "elevation_tile",
    "POLYGON",
    required("cell_m", Double),
    required("rast", Raster(spatial_index=False)),
)

# A place of the user's own, as drawn. A line's area is as wide as its kind.
_layer(
    "zone",
    "GEOMETRY",
    required("name", Text),
    required("kind", Text),
    geometry("area", "MULTIPOLYGON"),
)

# Derived from the city by rebuild_roads().

# Where vehicles may drive, in small pieces that do not overlap.
table(
    "road_surface",
    geometry("geom", "POLYGON"),
)

# A straight piece of a street, with its carriageway as the zone.
table(
    "road_segment",
    required("street_id", BigInteger, index=True),
    geometry("geom", "LINESTRING"),
    geometry("zone", "POLYGON"),
    *numbers("heading_deg", "width_m"),
    required("azimuth", Double, comment="Radians clockwise from the grid's north"),
    required("two_way", Boolean),
)

# Where streets meet, with the lawful headings of them all.
table(
    "junction",
    geometry("geom", "POLYGON"),
    required("headings_deg", ARRAY(Double)),
)

# Junctions that touch, as where a street crosses both halves of an avenue.
table("intersection", geometry("geom", "POLYGON"))

# Where road coverage or traffic direction is known.
table(
    "mapped_area",
    required("cue", Text),
    geometry("geom", "POLYGON"),
)

# The look-ups probe these several times faster than the GiST index on the geometry.
for _name, _column in {
    "elevation_tile": "geom",
    "road_surface": "geom",
    "road_segment": "zone",
    "junction": "geom",
    "intersection": "geom",
}.items():
    _box = func.box(metadata.tables[_name].c[_column])
    Index(f"{_name}_box_idx", _box, postgresql_using="spgist")

# Photos, and what was found in them.

# A pose and a lens. The frames of a fixed camera share one.
table(
    "camera",
    required("fingerprint", Text, unique=True),
    geometry("geom", "POINT"),
    *numbers("elevation_m", "height_above_ground_m", nullable=True),
    required("cam_from_world", ARRAY(Double), comment="Rotation by rows, from the grid's axes"),
    *numbers("heading_deg", "pitch_deg", "roll_deg"),
    required("width_px", Integer),
    required("height_px", Integer),
    *numbers("focal_x_px", "focal_y_px", "cx_px", "cy_px"),
    required("distortion", ARRAY(Double), comment="k1, k2, p1, p2, k3, k4, k5, k6"),
    required("is_fisheye", Boolean, server_default=false()),
    Column("mask", LargeBinary, comment="WKB of the area that hides the street, in pixels"),
    *numbers("position_accuracy_m", "height_accuracy_m"),
    *numbers("angle_accuracy_deg", "tilt_accuracy_deg"),
    Column("height_note", Text, comment="Why its height is assumed, if it is"),
    Column(
        "origin_lonlat",
        ARRAY(Double),
        comment="Where the z = 0 of its local model meets the ground",
    ),
)

# A still or a video frame.
table(
    "photo",
    link("source", "RESTRICT"),
    link("camera", "RESTRICT"),
    required("name", Text, unique=True),
    required("path", Text),
    Column("video_time_s", Double, comment="For a frame, its time in the video at path"),
    required("content_hash", Text, index=True),
    Column("taken_at", INSTANT, index=True),
    required("active", Boolean, server_default=true(), comment="False once its scene drops it"),
    Column("split", Text, comment="train or test, where a data set says"),
    link("source", "SET NULL", nullable=True, prefix="boxes_"),  # stands in for the detector
    Column("detector", Text),
    Column("searched_box", ARRAY(Double), comment="Where the camera put the street at the time"),
    Column("searched_scale", Double, comment="How closely the camera called for looking"),
    Column("searched_view", Text, comment="The ground and the camera that limited the search"),
    Column("people", ARRAY(REAL), comment="Their boxes, end to end; NULL if not looked for"),
    Column("shift_px", Double, comment="How far a fixed camera's view is from where it began"),
    Column("fitted_rotation", ARRAY(Double), comment="cam_from_world, corrected by its vehicles"),
    Column("detect_fingerprint", Text, comment="Of the inputs of its detections"),
    Column("place_fingerprint", Text, comment="Of the inputs of its sightings"),
)

Index(None, metadata.tables["photo"].c.camera_id, metadata.tables["photo"].c.taken_at)

# A box in a photo. It outlasts a correction to the camera or the map.
table(
    "detection",
    link("photo", "CASCADE"),
    *numbers(*_BOX),
    required("score", Double, comment="The detector's own"),
    required("azimuth_probabilities", ARRAY(REAL), comment="For 0, 5, ... 355 degrees"),
    required("shape_probabilities", ARRAY(REAL)),
    required("reaches", ARRAY(REAL), comment="Of the whole vehicle past each edge, in box sizes"),
    required("reach_sigmas", ARRAY(REAL)),
    Column("embedding", LargeBinary, comment="A direction, in signed bytes"),
    Column("paint", ARRAY(REAL), comment="CIELAB"),
    Column("last_vehicle_id", BigInteger, comment="Lets a vehicle's id outlast its sightings"),
)

# A box from another detector's file.
table(
    "given_box",
    link("source", "CASCADE"),
    link("photo", "CASCADE"),
    *numbers(*_BOX, "score"),
    required("class", Text),
    Column("azimuth_deg", Double),
)

# One physical vehicle. Triggers delete it when any of its sightings or photos goes.
table(
    "vehicle",
    link("source", "CASCADE", nullable=True),  # of its tracks; NULL if it comes from photos
    Column("track", Text, comment="The source's own name for it"),
    required("type", Text),
    Column("colour", Text),
    Column("paint", Text, comment="#rrggbb"),
    required("state", Text),
    geometry("geom", "POINT"),
    geometry("footprint", "POLYGON", index=False),
    geometry("path", "LINESTRING", nullable=True),
    *numbers("heading_deg", "heading_error_deg", "error_m", *_SIZE, "score"),
    *numbers("elevation_m", "speed_m_per_s", nullable=True),
    required("n_sightings", Integer),
    Column("first_seen", INSTANT, index=True),
    Column("last_seen", INSTANT),
)

# One vehicle at one time: placed from a detection, or loaded from a source of tracks.
table(
    "sighting",
    link("photo", "CASCADE", nullable=True),
    link("detection", "CASCADE", nullable=True),
    link("source", "CASCADE", nullable=True),
    link("vehicle", "SET NULL", nullable=True),
    Column("track", Text, comment="The source's own name for the vehicle"),
    Column("sensor", Text, comment="The source's own name for the camera"),
    required("method", Text),
    Column("seen_at", INSTANT, index=True),
    required("type", Text),
    Column("shape", Text),
    geometry("geom", "POINT"),
    geometry("footprint", "POLYGON"),
    *numbers("heading_deg", *_SIZE, "error_m", "score"),
    *numbers("elevation_m", "below_camera_m", "seen_heading_deg", nullable=True),
    Column("visible_fraction", Double),
    *numbers("visual_score", "elevation_score", "coverage_score", nullable=True),
    *numbers("orientation_score", "paper_score", nullable=True),
    Column("covariance", ARRAY(REAL), comment="Of x and y by rows, if the camera were exact"),
    Column("unrejected_score", Double, comment="Kept while a person's verdict makes score 0"),
)

_UNREJECTED = metadata.tables["sighting"].c.unrejected_score
Index("sighting_rejected_idx", _UNREJECTED, postgresql_where=_UNREJECTED.is_not(None))

# Where a sighting's vehicle was at that time, given all its sightings.
table(
    "track_point",
    link("vehicle", "CASCADE"),
    link("sighting", "CASCADE"),
    Column("seen_at", INSTANT, index=True),
    geometry("geom", "POINT"),
    *numbers("heading_deg", "heading_error_deg", "error_m"),
    *numbers("speed_m_per_s", "speed_error_m_per_s", nullable=True),
)

# Why two sightings are one vehicle. A vehicle's links join all its sightings, with no loop.
table(
    "link",
    link("vehicle", "CASCADE"),
    link("sighting", "CASCADE"),
    link("sighting", "CASCADE", prefix="other_"),
    required("probability", Double),
    required("decided_by", Text),
)
