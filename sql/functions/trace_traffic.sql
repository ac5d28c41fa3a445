-- Each step leaves a temporary table for the next. They are PL/pgSQL because those tables do not
-- exist until then.
CREATE OR REPLACE FUNCTION trace_traffic(of_source bigint)
RETURNS void
LANGUAGE plpgsql SET search_path FROM CURRENT SET work_mem = '128MB' AS $$
DECLARE
    events text;
BEGIN
    CREATE TEMPORARY TABLE traced_viewshed AS
    SELECT * FROM viewshed WHERE source_id IS NOT DISTINCT FROM of_source;
    CREATE TEMPORARY TABLE traced_vehicle AS
    SELECT id, state, length_m, width_m FROM vehicle WHERE source_id IS NOT DISTINCT FROM of_source;
    ANALYZE traced_viewshed, traced_vehicle;
    FOREACH events IN ARRAY ARRAY['stop', 'trip', 'passage', 'turn', 'journey'] LOOP
        EXECUTE format('DELETE FROM %I WHERE vehicle_id IN (SELECT id FROM traced_vehicle)',
                       events);
    END LOOP;

    PERFORM trace_watches(), trace_points(), trace_stops(), trace_waypoints();
    PERFORM trace_presence(), trace_passages(), trace_turns(), trace_journeys();
    DROP TABLE traced_viewshed, traced_vehicle, traced_point, traced_stop, traced_waypoint;
    ANALYZE viewshed, watch, street_view, presence, stop, trip, passage, turn, journey;
    PERFORM trace_crossings(of_source), survey_stops(of_source);
END $$;
COMMENT ON FUNCTION trace_traffic IS
    'Cuts the tracks of one file, or of the photos if NULL, into the events that the queries read.';
