CREATE OR REPLACE FUNCTION rebuild_road_segments()
RETURNS void
LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM road_segment;

    INSERT INTO road_segment (street_id, geom, zone, azimuth, heading_deg, width_m, two_way)
    SELECT s.id, piece.geom, ST_Buffer(piece.geom, s.width_m / 2, 'endcap=flat'),
           azimuth, degrees(azimuth) - s.north_deg, s.width_m, s.two_way
    -- Short pieces have small boxes, which keeps the index selective on diagonal streets.
    FROM street s, ST_DumpSegments(ST_Segmentize(s.geom, 20)) piece,
         ST_Azimuth(ST_StartPoint(piece.geom), ST_EndPoint(piece.geom)) AS azimuth
    WHERE ST_Length(piece.geom) > 0.01
      AND (
          s.level = 0
          -- Where a bridge and a street share a place, a vehicle is taken to be on the street.
          OR s.level > 0 AND NOT EXISTS (
              SELECT FROM street below
              WHERE below.level = 0 AND ST_DWithin(below.geom, piece.geom, below.width_m)
                AND NOT ST_DWithin(ST_Boundary(below.geom), ST_Boundary(s.geom), 0.1)
          )
      );
END;
COMMENT ON FUNCTION rebuild_road_segments IS 'Straight pieces of the streets, with true headings.';
