"""People's work. It refers to no row that a rerun replaces, and no delete cascades to it."""

from sqlalchemy import (
    ARRAY,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    Text,
    UniqueConstraint,
    false,
    func,
    true,
)
from sqlalchemy.dialects.postgresql import JSONB

from nyc3dgeo.db.declaring import INSTANT, geometry, link, numbers, required, table

# Ground truth. One with no source was made in the database.
table(
    "label",
    link("photo", "RESTRICT"),
    link("source", "RESTRICT", nullable=True),
    Column("track", Text),
    required("class", Text),
    *numbers("x1", "y1", "x2", "y2"),
    *numbers("occlusion", "truncated", nullable=True),
    geometry("geom", "POINT", nullable=True),
    *numbers(
        "elevation_m", "heading_deg", "length_m", "width_m", "height_m", "range_m", nullable=True
    ),
    Column("superseded_at", INSTANT, comment="When a newer version of its file was loaded"),
    Column("key", Text, comment="The web tool's own name for it within its photo"),
    Column("origin", Text),
    required("is_adjusted", Boolean, server_default=false()),
    required("is_box_corrected", Boolean, server_default=true()),
    Column("shape", Text),
    Column("below_camera_m", Double),
    Column("visible_fraction", Double, comment="If occlusion is only suggested, from what"),
)

# What a person has said of a whole photo. From then on, no file's labels count for it.
table(
    "sheet",
    link("photo", "RESTRICT"),
    *(required(name, Boolean) for name in ("is_done", "has_bad_ground", "has_no_ground")),
    Column("light", Text),
    Column("defect", Text),
    required("camera_raise_m", Double),
    required("settled", ARRAY(Double), comment="Boxes of accepted and dismissed suggestions"),
    Column("saved_by", Text, comment="A random name for the browser's page"),
    Column("saved_version", Text),
    required("saved_at", INSTANT, server_default=func.now()),
    UniqueConstraint("photo_id"),
)

# A camera that was solved in the web tool. It stands in whenever the replaced one is loaded.
table(
    "recalibration",
    link("camera", "RESTRICT", prefix="replaced_"),
    link("camera", "RESTRICT"),
    required("points", JSONB),
)

# A person's verdict on the vehicle in a box, or on a pair of them.
table(
    "correction",
    Column(
        "kind", Text, CheckConstraint("kind IN ('reject', 'same', 'different')"), nullable=False
    ),
    link("photo", "RESTRICT"),
    required("box", ARRAY(Double)),
    link("photo", "RESTRICT", nullable=True, prefix="other_"),
    Column("other_box", ARRAY(Double)),
    required("made_at", INSTANT, server_default=func.now()),
)
