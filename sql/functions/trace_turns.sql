CREATE OR REPLACE FUNCTION trace_turns()
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    srid constant int = (SELECT srid FROM settings);
BEGIN
    WITH touching AS (  -- the legs that do, each by the waypoint that it ends at
        SELECT w.vehicle_id, w.trip, w.k, i.id
        FROM traced_waypoint w, LATERAL (
            SELECT id, geom FROM intersection WHERE box(geom) && box(w.behind, w.place) OFFSET 0
        ) i
        WHERE w.k > 1 AND ST_Distance(i.geom, ST_MakeLine(
            ST_Point(w.behind[0], w.behind[1], srid), ST_Point(w.place[0], w.place[1], srid))) = 0
    ), visit AS (
        SELECT vehicle_id, trip, id, min(k) - 1 AS before_k, max(k) AS after_k
        FROM (
            SELECT *, k - row_number() OVER (PARTITION BY vehicle_id, trip, id ORDER BY k) AS run
            FROM touching
        ) numbered
        GROUP BY vehicle_id, trip, id, run
    )
    INSERT INTO turn (
        vehicle_id, intersection_id, entered_at, from_street_id, from_heading_deg, to_street_id,
        to_heading_deg
    )
    SELECT v.vehicle_id, v.id, a.seen_at,
           CASE WHEN came THEN a.street_id END, CASE WHEN came THEN a.heading_deg END,
           CASE WHEN went THEN b.street_id END, CASE WHEN went THEN b.heading_deg END
    FROM visit v
    JOIN intersection i USING (id)
    JOIN traced_waypoint a ON (a.vehicle_id, a.trip, a.k) = (v.vehicle_id, v.trip, v.before_k)
    JOIN traced_waypoint b ON (b.vehicle_id, b.trip, b.k) = (v.vehicle_id, v.trip, v.after_k)
    CROSS JOIN LATERAL (
        SELECT ST_Distance(i.geom, ST_Point(a.place[0], a.place[1], srid)) > 0 AS came,
               ST_Distance(i.geom, ST_Point(b.place[0], b.place[1], srid)) > 0 AS went
        OFFSET 0
    ) seen
    -- Not one that waits at the edge, and seems to dip in and out.
    WHERE a.place <-> b.place > 3;
END $$;
COMMENT ON FUNCTION trace_turns IS 'A step of trace_traffic: each way through an intersection.';
