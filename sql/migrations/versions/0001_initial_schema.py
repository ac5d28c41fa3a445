"""The initial schema."""

# GeoAlchemy2 adds its operations to Alembic at run time.
# mypy: disable-error-code="attr-defined"

import sqlalchemy as sa
from alembic import op
from geoalchemy2 import Geometry, Raster
from sqlalchemy.dialects.postgresql import JSONB

revision = "0001"
down_revision = None

# A vehicle is a summary of its sightings, so it goes with any one of them.
_FORGET_VEHICLES = """
CREATE FUNCTION forget_vehicles() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_TABLE_NAME = 'photo' THEN
        DELETE FROM vehicle WHERE id IN (
            SELECT s.vehicle_id FROM sighting s JOIN photo p ON p.id = s.photo_id
            WHERE p.id = OLD.id AND NOT p.active
        );
    ELSE
        DELETE FROM vehicle WHERE id IN (SELECT vehicle_id FROM gone WHERE photo_id IS NOT NULL);
    END IF;
    IF FOUND THEN
        UPDATE settings SET match_fingerprint = NULL WHERE match_fingerprint IS NOT NULL;
        -- Or the streets that they were on would count as seen and empty.
        DELETE FROM watch WHERE viewshed_id IN (SELECT id FROM viewshed WHERE source_id IS NULL);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER forget_vehicles AFTER DELETE ON sighting REFERENCING OLD TABLE AS gone
FOR EACH STATEMENT EXECUTE FUNCTION forget_vehicles();

-- Deferred, since loading a scene retires all its photos and then restores those that it still has.
CREATE CONSTRAINT TRIGGER forget_vehicles AFTER UPDATE OF active ON photo INITIALLY DEFERRED
FOR EACH ROW WHEN (OLD.active AND NOT NEW.active) EXECUTE FUNCTION forget_vehicles();
"""


def _numbers(*names: str, nullable: bool = False) -> list[sa.Column]:
    return [sa.Column(name, sa.Double(), nullable=nullable) for name in names]


def _required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _link(table: str, *, nullable: bool = False, prefix: str = "") -> sa.Column:
    key = sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
    return sa.Column(f"{prefix}{table}_id", sa.BigInteger(), key, nullable=nullable, index=True)


def _create(name: str, *columns: sa.Column, indexed: bool = True, **geometries: str) -> None:
    op.create_geospatial_table(
        name,
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        *columns,
        *(
            sa.Column(column, Geometry(kind, spatial_index=False), nullable=False)
            for column, kind in geometries.items()
        ),
    )
    for column in geometries if indexed else ():
        op.create_geospatial_index(f"idx_{name}_{column}", name, [column], postgresql_using="gist")


def _create_traffic_tables() -> None:
    instant, key, flag = sa.DateTime(timezone=True), sa.BigInteger(), sa.Boolean()
    _create("intersection", geom="POLYGON")
    named = _required(sa.Text(), "name", "kind")
    _create("zone", _link("source"), *named, geom="GEOMETRY", area="MULTIPOLYGON")
    _create(
        "viewshed",
        _link("camera", nullable=True),
        _link("source", nullable=True),
        sa.Column("sensor", sa.Text()),
        *_required(sa.Text(), "name"),
        *_numbers("north_deg"),
        sa.Column("is_continuous", flag),
        *_numbers("height_m", "step_s", "margin_s", "longest_gap_s", nullable=True),
        geom="MULTIPOLYGON",
    )
    _create(
        "watch",
        _link("viewshed"),
        sa.Column("since", instant),
        sa.Column("until", instant),
        *_required(key, "n_looks"),
    )
    street = sa.Column("street_id", key, nullable=False, index=True)
    _create("street_view", _link("viewshed"), street, *_numbers("seen_m"))
    op.create_table(
        "presence",
        *_required(key, "vehicle_id", "viewshed_id", "street_id"),
        sa.Column("seen_at", instant),
        *_numbers("x", "y", "n_looks"),
    )
    op.create_index("presence_viewshed_id_idx", "presence", ["viewshed_id"])
    op.create_index("presence_street_id_seen_at_idx", "presence", ["street_id", "seen_at"])
    _create(
        "stop",
        _link("vehicle"),
        *_required(key, "sighting_id", "n_sightings"),
        sa.Column("since", instant),
        sa.Column("until", instant),
        *_required(flag, "is_sure", "has_arrived", "has_left", "is_in_view"),
        *_numbers("margin_s", "x", "y", "azimuth", "heading_deg", "heading_error_deg", "error_m"),
        *_numbers("length_m", "width_m"),
        *_numbers("since_s", "until_s", nullable=True),
        sa.Column("street_id", key, index=True),
        sa.Column("is_on_right", flag),
        *_numbers("skew_deg", "curb_m", "junction_m", nullable=True),
        *_numbers("sidewalk_share", "sidewalk_reach_m", nullable=True),
        sa.Column("is_in_line", flag),
        sa.Column("n_leaving_with", key),
        sa.Column("n_passing", key),
        geom="POINT",
    )
    _create(
        "trip",
        _link("vehicle"),
        *_numbers("least_x", "greatest_x", "since_s", "until_s"),
        geom="LINESTRINGM",
    )
    for table, low, high in (("stop", "x", "x"), ("trip", "least_x", "greatest_x")):
        span = sa.text(f"box(point({low}, since_s), point({high}, until_s))")
        op.create_index(f"{table}_span_idx", table, [span], postgresql_using="spgist")
    _create(
        "passage",
        _link("vehicle"),
        *_required(key, "street_id", "sighting_id"),
        *_required(flag, "is_forward", "is_backing"),
        *_required(instant, "since", "until"),
        *_numbers("distance_m", "speed_m_per_s", "against_m", "error_m", "heading_deg"),
        indexed=False,
        geom="POINT",
    )
    op.create_index("passage_street_id_since_idx", "passage", ["street_id", "since"])
    op.create_index("passage_against_m_idx", "passage", ["against_m"])
    _create(
        "crossing",
        _link("vehicle"),
        _link("zone"),
        *_required(instant, "crossed_at"),
        *_required(flag, "is_rightward"),
    )
    _create(
        "turn",
        _link("vehicle"),
        sa.Column("intersection_id", key, nullable=False, index=True),
        *_required(instant, "entered_at"),
        sa.Column("from_street_id", key),
        sa.Column("to_street_id", key),
        *_numbers("from_heading_deg", "to_heading_deg", nullable=True),
    )
    _create(
        "journey",
        _link("vehicle"),
        *_required(key, "from_viewshed_id", "to_viewshed_id"),
        *_required(key, "from_sighting_id", "to_sighting_id"),
        *_required(instant, "departed_at", "arrived_at"),
        geom="LINESTRING",
    )


def _create_web_tables() -> None:
    op.create_table(
        "sheet",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        *_required(sa.BigInteger(), "photo_id"),
        *_required(sa.Boolean(), "is_done", "has_bad_ground", "has_no_ground"),
        sa.Column("light", sa.Text()),
        sa.Column("defect", sa.Text()),
        *_numbers("camera_raise_m"),
        sa.Column(
            "settled",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Boxes of accepted and dismissed suggestions",
        ),
        sa.Column("saved_by", sa.Text(), comment="A random name for the browser's page"),
        sa.Column("saved_version", sa.Text()),
        sa.Column(
            "saved_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="RESTRICT"),
        sa.UniqueConstraint("photo_id"),
    )
    op.create_index(op.f("sheet_photo_id_idx"), "sheet", ["photo_id"])
    cameras = ("replaced_camera_id", "camera_id")
    op.create_table(
        "recalibration",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        *_required(sa.BigInteger(), *cameras),
        *_required(JSONB(), "points"),
        *(sa.ForeignKeyConstraint([each], ["camera.id"], ondelete="RESTRICT") for each in cameras),
    )
    for column in cameras:
        op.create_index(op.f(f"recalibration_{column}_idx"), "recalibration", [column])
    is_rejected = sa.text("unrejected_score IS NOT NULL")
    op.create_index(
        "sighting_rejected_idx", "sighting", ["unrejected_score"], postgresql_where=is_rejected
    )


def upgrade() -> None:
    op.create_geospatial_table(
        "camera",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("POINT", spatial_index=False), nullable=False),
        sa.Column("elevation_m", sa.Double(), nullable=True),
        sa.Column("height_above_ground_m", sa.Double(), nullable=True),
        sa.Column(
            "cam_from_world",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="Rotation by rows, from the grid's axes",
        ),
        sa.Column("heading_deg", sa.Double(), nullable=False),
        sa.Column("pitch_deg", sa.Double(), nullable=False),
        sa.Column("roll_deg", sa.Double(), nullable=False),
        sa.Column("width_px", sa.Integer(), nullable=False),
        sa.Column("height_px", sa.Integer(), nullable=False),
        sa.Column("focal_x_px", sa.Double(), nullable=False),
        sa.Column("focal_y_px", sa.Double(), nullable=False),
        sa.Column("cx_px", sa.Double(), nullable=False),
        sa.Column("cy_px", sa.Double(), nullable=False),
        sa.Column(
            "distortion",
            sa.ARRAY(sa.Double()),
            nullable=False,
            comment="k1, k2, p1, p2, k3, k4, k5, k6",
        ),
        sa.Column("is_fisheye", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column(
            "mask", sa.LargeBinary(), comment="WKB of the area that hides the street, in pixels"
        ),
        sa.Column("position_accuracy_m", sa.Double(), nullable=False),
        sa.Column("height_accuracy_m", sa.Double(), nullable=False),
        sa.Column("angle_accuracy_deg", sa.Double(), nullable=False),
        sa.Column("tilt_accuracy_deg", sa.Double(), nullable=False),
        sa.Column("height_note", sa.Text(), comment="Why its height is assumed, if it is"),
        sa.Column(
            "origin_lonlat",
            sa.ARRAY(sa.Double()),
            comment="Where the z = 0 of its local model meets the ground",
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("fingerprint"),
    )
    op.create_geospatial_index("idx_camera_geom", "camera", ["geom"], postgresql_using="gist")
    op.create_geospatial_table(
        "junction",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.Column("headings_deg", sa.ARRAY(sa.Double()), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_junction_geom", "junction", ["geom"], postgresql_using="gist")
    op.create_geospatial_table(
        "mapped_area",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("cue", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index(
        "idx_mapped_area_geom", "mapped_area", ["geom"], postgresql_using="gist"
    )
    op.create_geospatial_table(
        "road_segment",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("street_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("LINESTRING", spatial_index=False), nullable=False),
        sa.Column("zone", Geometry("POLYGON", spatial_index=False), nullable=False),
        *_numbers("heading_deg", "width_m"),
        sa.Column(
            "azimuth",
            sa.Double(),
            nullable=False,
            comment="Radians clockwise from the grid's north",
        ),
        sa.Column("two_way", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index(
        "idx_road_segment_geom", "road_segment", ["geom"], postgresql_using="gist"
    )
    op.create_geospatial_index(
        "idx_road_segment_zone", "road_segment", ["zone"], postgresql_using="gist"
    )
    op.create_index(op.f("road_segment_street_id_idx"), "road_segment", ["street_id"])
    op.create_geospatial_table(
        "road_surface",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index(
        "idx_road_surface_geom", "road_surface", ["geom"], postgresql_using="gist"
    )
    op.create_table(
        "settings",
        sa.Column("only_row", sa.Boolean(), server_default=sa.text("true"), nullable=False),
        sa.Column("srid", sa.Integer(), nullable=True),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("driving_side", sa.Text(), nullable=True),
        sa.Column("sql_fingerprint", sa.Text(), nullable=True),
        sa.Column("matcher", sa.Text(), comment="What made the vehicles"),
        sa.Column("match_fingerprint", sa.Text(), comment="Of the inputs of the vehicles"),
        sa.PrimaryKeyConstraint("only_row"),
    )
    op.create_geospatial_table(
        "source",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("layer", sa.Text(), server_default="", nullable=False),
        sa.Column("scene", sa.Text(), nullable=True, comment="The scene file that names it"),
        sa.Column(
            "fingerprint",
            sa.Text(),
            nullable=True,
            comment="Of its content and of the options that it was read with",
        ),
        sa.Column("area", Geometry("POLYGON", spatial_index=False), nullable=True),
        sa.Column(
            "loaded_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("kind", "path", "layer"),
    )
    op.create_geospatial_index("idx_source_area", "source", ["area"], postgresql_using="gist")
    op.create_geospatial_table(
        "vehicle",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        _link("source", nullable=True),
        sa.Column("track", sa.Text(), comment="The source's own name for it"),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("colour", sa.Text()),
        sa.Column("paint", sa.Text(), comment="#rrggbb"),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("geom", Geometry("POINT", spatial_index=False), nullable=False),
        sa.Column("footprint", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.Column("path", Geometry("LINESTRING", spatial_index=False)),
        *_numbers("heading_deg", "heading_error_deg", "error_m"),
        *_numbers("length_m", "width_m", "height_m", "score"),
        *_numbers("elevation_m", "speed_m_per_s", nullable=True),
        sa.Column("n_sightings", sa.Integer(), nullable=False),
        sa.Column("first_seen", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_seen", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_vehicle_geom", "vehicle", ["geom"], postgresql_using="gist")
    op.create_geospatial_index("idx_vehicle_path", "vehicle", ["path"], postgresql_using="gist")
    op.create_index(op.f("vehicle_first_seen_idx"), "vehicle", ["first_seen"])
    op.create_geospatial_table(
        "building",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", spatial_index=False), nullable=False),
        sa.Column("height_m", sa.Double(), nullable=True),
        sa.Column("ground_elevation_m", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("building_source_id_idx"), "building", ["source_id"])
    op.create_geospatial_index("idx_building_geom", "building", ["geom"], postgresql_using="gist")
    op.create_geospatial_table(
        "elevation_tile",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.Column("cell_m", sa.Double(), nullable=False),
        sa.Column("rast", Raster(spatial_index=False, nullable=False), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("elevation_tile_source_id_idx"), "elevation_tile", ["source_id"])
    op.create_geospatial_index(
        "idx_elevation_tile_geom", "elevation_tile", ["geom"], postgresql_using="gist"
    )
    op.create_geospatial_table(
        "median",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", spatial_index=False), nullable=False),
        sa.Column("is_raised", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_median_geom", "median", ["geom"], postgresql_using="gist")
    op.create_index(op.f("median_source_id_idx"), "median", ["source_id"])
    op.create_table(
        "photo",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("camera_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column(
            "video_time_s",
            sa.Double(),
            nullable=True,
            comment="For a frame, its time in the video at path",
        ),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column(
            "active",
            sa.Boolean(),
            server_default=sa.text("true"),
            nullable=False,
            comment="False once its scene drops it",
        ),
        sa.Column("split", sa.Text(), comment="train or test, where a data set says"),
        sa.Column("boxes_source_id", sa.BigInteger(), nullable=True),
        sa.Column("detector", sa.Text(), nullable=True),
        sa.Column(
            "searched_box",
            sa.ARRAY(sa.Double()),
            comment="Where the camera put the street at the time",
        ),
        sa.Column(
            "searched_scale", sa.Double(), comment="How closely the camera called for looking"
        ),
        sa.Column(
            "searched_view", sa.Text(), comment="The ground and the camera that limited the search"
        ),
        sa.Column(
            "people", sa.ARRAY(sa.REAL()), comment="Their boxes, end to end; NULL if not looked for"
        ),
        sa.Column(
            "shift_px", sa.Double(), comment="How far a fixed camera's view is from where it began"
        ),
        sa.Column(
            "fitted_rotation",
            sa.ARRAY(sa.Double()),
            comment="cam_from_world, corrected by its vehicles",
        ),
        sa.Column(
            "detect_fingerprint",
            sa.Text(),
            nullable=True,
            comment="Of the inputs of its detections",
        ),
        sa.Column(
            "place_fingerprint", sa.Text(), nullable=True, comment="Of the inputs of its sightings"
        ),
        sa.ForeignKeyConstraint(["boxes_source_id"], ["source.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["camera_id"], ["camera.id"], ondelete="RESTRICT"),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="RESTRICT"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("name"),
    )
    op.create_index(op.f("photo_camera_id_idx"), "photo", ["camera_id"])
    op.create_index("photo_camera_id_taken_at_idx", "photo", ["camera_id", "taken_at"])
    op.create_index(op.f("photo_content_hash_idx"), "photo", ["content_hash"])
    op.create_index(op.f("photo_source_id_idx"), "photo", ["source_id"])
    op.create_index(op.f("photo_taken_at_idx"), "photo", ["taken_at"])
    op.create_geospatial_table(
        "roadbed",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", spatial_index=False), nullable=False),
        sa.Column("is_intersection", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_roadbed_geom", "roadbed", ["geom"], postgresql_using="gist")
    op.create_index(op.f("roadbed_source_id_idx"), "roadbed", ["source_id"])
    op.create_geospatial_table(
        "sidewalk",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("MULTIPOLYGON", spatial_index=False), nullable=False),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_sidewalk_geom", "sidewalk", ["geom"], postgresql_using="gist")
    op.create_index(op.f("sidewalk_source_id_idx"), "sidewalk", ["source_id"])
    op.create_geospatial_table(
        "street",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("geom", Geometry("LINESTRING", spatial_index=False), nullable=False),
        sa.Column(
            "source_key", sa.Text(), nullable=True, comment="The OSM way or the city's segment id"
        ),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("two_way", sa.Boolean(), nullable=False),
        sa.Column(
            "level", sa.SmallInteger(), nullable=False, comment="-1 tunnel, 0 ground, 1 bridge"
        ),
        sa.Column("width_m", sa.Double(), nullable=False),
        sa.Column("north_deg", sa.Double(), nullable=False, comment="Grid azimuth of true north"),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_street_geom", "street", ["geom"], postgresql_using="gist")
    op.create_index(op.f("street_source_id_idx"), "street", ["source_id"])
    op.create_table(
        "correction",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("photo_id", sa.BigInteger(), nullable=False),
        sa.Column("box", sa.ARRAY(sa.Double()), nullable=False),
        sa.Column("other_photo_id", sa.BigInteger(), nullable=True),
        sa.Column("other_box", sa.ARRAY(sa.Double()), nullable=True),
        sa.Column(
            "made_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False
        ),
        sa.ForeignKeyConstraint(["other_photo_id"], ["photo.id"], ondelete="RESTRICT"),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="RESTRICT"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("correction_other_photo_id_idx"), "correction", ["other_photo_id"])
    op.create_index(op.f("correction_photo_id_idx"), "correction", ["photo_id"])
    op.create_table(
        "detection",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("photo_id", sa.BigInteger(), nullable=False),
        sa.Column("x1", sa.Double(), nullable=False),
        sa.Column("y1", sa.Double(), nullable=False),
        sa.Column("x2", sa.Double(), nullable=False),
        sa.Column("y2", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False, comment="The detector's own"),
        sa.Column(
            "azimuth_probabilities",
            sa.ARRAY(sa.REAL()),
            nullable=False,
            comment="For 0, 5, ... 355 degrees",
        ),
        sa.Column("shape_probabilities", sa.ARRAY(sa.REAL()), nullable=False),
        sa.Column(
            "reaches",
            sa.ARRAY(sa.REAL()),
            nullable=False,
            comment="Of the whole vehicle past each edge, in box sizes",
        ),
        sa.Column("reach_sigmas", sa.ARRAY(sa.REAL()), nullable=False),
        sa.Column("embedding", sa.LargeBinary(), comment="A direction, in signed bytes"),
        sa.Column("paint", sa.ARRAY(sa.REAL()), comment="CIELAB"),
        sa.Column(
            "last_vehicle_id", sa.BigInteger(), comment="Lets a vehicle's id outlast its sightings"
        ),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("detection_photo_id_idx"), "detection", ["photo_id"])
    op.create_geospatial_table(
        "label",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("photo_id", sa.BigInteger(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=True),
        sa.Column("track", sa.Text(), nullable=True),
        sa.Column("class", sa.Text(), nullable=False),
        sa.Column("x1", sa.Double(), nullable=False),
        sa.Column("y1", sa.Double(), nullable=False),
        sa.Column("x2", sa.Double(), nullable=False),
        sa.Column("y2", sa.Double(), nullable=False),
        sa.Column("occlusion", sa.Double(), nullable=True),
        sa.Column("truncated", sa.Double(), nullable=True),
        sa.Column("geom", Geometry("POINT", spatial_index=False), nullable=True),
        sa.Column("elevation_m", sa.Double(), nullable=True),
        sa.Column("heading_deg", sa.Double(), nullable=True),
        sa.Column("length_m", sa.Double(), nullable=True),
        sa.Column("width_m", sa.Double(), nullable=True),
        sa.Column("height_m", sa.Double(), nullable=True),
        sa.Column("range_m", sa.Double(), nullable=True),
        sa.Column(
            "superseded_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When a newer version of its file was loaded",
        ),
        sa.Column("key", sa.Text(), comment="The web tool's own name for it within its photo"),
        sa.Column("origin", sa.Text()),
        sa.Column("is_adjusted", sa.Boolean(), server_default=sa.false(), nullable=False),
        sa.Column("is_box_corrected", sa.Boolean(), server_default=sa.true(), nullable=False),
        sa.Column("shape", sa.Text()),
        sa.Column("below_camera_m", sa.Double()),
        sa.Column(
            "visible_fraction", sa.Double(), comment="If occlusion is only suggested, from what"
        ),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="RESTRICT"),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="RESTRICT"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index("idx_label_geom", "label", ["geom"], postgresql_using="gist")
    op.create_index(op.f("label_photo_id_idx"), "label", ["photo_id"])
    op.create_index(op.f("label_source_id_idx"), "label", ["source_id"])
    op.create_geospatial_table(
        "sighting",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("photo_id", sa.BigInteger(), nullable=True),
        sa.Column("detection_id", sa.BigInteger(), nullable=True),
        sa.Column("source_id", sa.BigInteger(), nullable=True),
        sa.Column("vehicle_id", sa.BigInteger(), nullable=True),
        sa.Column(
            "track", sa.Text(), nullable=True, comment="The source's own name for the vehicle"
        ),
        sa.Column("sensor", sa.Text(), comment="The source's own name for the camera"),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("shape", sa.Text(), nullable=True),
        sa.Column("geom", Geometry("POINT", spatial_index=False), nullable=False),
        sa.Column("footprint", Geometry("POLYGON", spatial_index=False), nullable=False),
        sa.Column("heading_deg", sa.Double(), nullable=False),
        sa.Column("length_m", sa.Double(), nullable=False),
        sa.Column("width_m", sa.Double(), nullable=False),
        sa.Column("height_m", sa.Double(), nullable=False),
        sa.Column("error_m", sa.Double(), nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("elevation_m", sa.Double(), nullable=True),
        sa.Column("below_camera_m", sa.Double(), nullable=True),
        sa.Column("seen_heading_deg", sa.Double(), nullable=True),
        sa.Column("visible_fraction", sa.Double(), nullable=True),
        sa.Column("visual_score", sa.Double(), nullable=True),
        sa.Column("elevation_score", sa.Double(), nullable=True),
        sa.Column("coverage_score", sa.Double(), nullable=True),
        sa.Column("orientation_score", sa.Double(), nullable=True),
        sa.Column("paper_score", sa.Double(), nullable=True),
        sa.Column(
            "unrejected_score", sa.Double(), comment="Kept while a person's verdict makes score 0"
        ),
        sa.Column(
            "covariance",
            sa.ARRAY(sa.REAL()),
            comment="Of x and y by rows, if the camera were exact",
        ),
        sa.ForeignKeyConstraint(["detection_id"], ["detection.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["vehicle_id"], ["vehicle.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index(
        "idx_sighting_footprint", "sighting", ["footprint"], postgresql_using="gist"
    )
    op.create_geospatial_index("idx_sighting_geom", "sighting", ["geom"], postgresql_using="gist")
    op.create_index(op.f("sighting_detection_id_idx"), "sighting", ["detection_id"])
    op.create_index(op.f("sighting_photo_id_idx"), "sighting", ["photo_id"])
    op.create_index(op.f("sighting_seen_at_idx"), "sighting", ["seen_at"])
    op.create_index(op.f("sighting_source_id_idx"), "sighting", ["source_id"])
    op.create_index(op.f("sighting_vehicle_id_idx"), "sighting", ["vehicle_id"])
    op.create_index(op.f("photo_boxes_source_id_idx"), "photo", ["boxes_source_id"])
    op.create_table(
        "given_box",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("source_id", sa.BigInteger(), nullable=False),
        sa.Column("photo_id", sa.BigInteger(), nullable=False),
        *_numbers("x1", "y1", "x2", "y2"),
        sa.Column("score", sa.Double(), nullable=False),
        sa.Column("class", sa.Text(), nullable=False),
        sa.Column("azimuth_deg", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["photo_id"], ["photo.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["source_id"], ["source.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index(op.f("given_box_photo_id_idx"), "given_box", ["photo_id"])
    op.create_index(op.f("given_box_source_id_idx"), "given_box", ["source_id"])
    op.create_geospatial_table(
        "track_point",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("vehicle_id", sa.BigInteger(), nullable=False),
        sa.Column("sighting_id", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True)),
        sa.Column("geom", Geometry("POINT", spatial_index=False), nullable=False),
        *_numbers("heading_deg", "heading_error_deg", "error_m"),
        *_numbers("speed_m_per_s", "speed_error_m_per_s", nullable=True),
        sa.ForeignKeyConstraint(["sighting_id"], ["sighting.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["vehicle_id"], ["vehicle.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_geospatial_index(
        "idx_track_point_geom", "track_point", ["geom"], postgresql_using="gist"
    )
    for column in ("vehicle_id", "sighting_id", "seen_at"):
        op.create_index(op.f(f"track_point_{column}_idx"), "track_point", [column])
    op.create_table(
        "link",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("vehicle_id", sa.BigInteger(), nullable=False),
        sa.Column("sighting_id", sa.BigInteger(), nullable=False),
        sa.Column("other_sighting_id", sa.BigInteger(), nullable=False),
        sa.Column("probability", sa.Double(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["other_sighting_id"], ["sighting.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["sighting_id"], ["sighting.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["vehicle_id"], ["vehicle.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    for column in ("vehicle_id", "sighting_id", "other_sighting_id"):
        op.create_index(op.f(f"link_{column}_idx"), "link", [column])
    _create_traffic_tables()
    _create_web_tables()
    op.execute(_FORGET_VEHICLES)
    for table, column in (
        ("elevation_tile", "geom"),
        ("road_surface", "geom"),
        ("road_segment", "zone"),
        ("junction", "geom"),
        ("intersection", "geom"),
    ):
        op.create_index(
            f"{table}_box_idx", table, [sa.text(f"box({column})")], postgresql_using="spgist"
        )
    # Small tiles that stay in their row, uncompressed, are read several times faster.
    op.execute("ALTER TABLE elevation_tile ALTER rast SET STORAGE PLAIN")
    op.execute("INSERT INTO settings DEFAULT VALUES")
