"""The origin of a local model, where its z = 0 meets the ground."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    comment = "Where the z = 0 of its local model meets the ground"
    op.add_column("camera", sa.Column("origin_lonlat", sa.ARRAY(sa.Double()), comment=comment))
