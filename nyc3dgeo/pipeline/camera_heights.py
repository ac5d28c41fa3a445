"""Reconciles the heights of cameras with the ground."""

import psycopg

from nyc3dgeo.errors import InputError

_DEEPEST_CAMERA_M = 0.5


def settle_camera_heights(conn: psycopg.Connection) -> None:
    """A few cameras may be in an underpass; most of a source's are not."""
    for path, depth_m in conn.execute(
        """SELECT s.path,
                  percentile_cont(0.5) WITHIN GROUP (ORDER BY ground_height(c.geom) - c.elevation_m)
           FROM source s JOIN photo p ON p.source_id = s.id JOIN camera c ON c.id = p.camera_id
           WHERE p.active AND c.height_above_ground_m IS NULL
             AND EXISTS (SELECT FROM elevation_tile)
           GROUP BY s.path"""
    ):
        if depth_m is not None and depth_m > _DEEPEST_CAMERA_M:
            raise InputError(
                f"The cameras of {path} are {depth_m:.1f} m under the ground of the elevation "
                "raster. Their heights are probably in another datum (GPS heights are "
                "ellipsoidal), or the raster's are in feet. Give the cameras a "
                "height_above_ground_m, or the raster its unit."
            )
