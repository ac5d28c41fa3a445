CREATE OR REPLACE FUNCTION score_hypotheses(
    footprints geometry[],
    headings_deg double precision[],
    elevations_m double precision[],       -- of the wheels
    visual_scores double precision[],
    assumed_grounds_m double precision[]   -- stand in where no raster has a value; may hold NULL
)
RETURNS TABLE (
    ordinal bigint,
    ground_m double precision,
    elevation_score double precision,
    coverage_score double precision,
    orientation_score double precision,
    paper_score double precision
)
LANGUAGE sql STABLE PARALLEL SAFE
BEGIN ATOMIC
    WITH hypothesis AS MATERIALIZED (
        SELECT h.*, ST_Centroid(h.footprint) AS centre
        FROM unnest(footprints, headings_deg, elevations_m, visual_scores, assumed_grounds_m)
             WITH ORDINALITY AS h (footprint, heading_deg, elevation_m, visual, assumed_m, ordinal)
    )
    SELECT h.ordinal, g.height_m, cue.elevation, cue.coverage, cue.orientation,
           cue.elevation * cue.coverage * cue.orientation * h.visual  -- equation 7
    FROM hypothesis h
    LEFT JOIN LATERAL ground_sample(h.centre) g ON true
    CROSS JOIN LATERAL road_share(h.footprint) r
    CROSS JOIN LATERAL least_deviation(h.footprint, h.centre, h.heading_deg) d
    CROSS JOIN LATERAL (SELECT h.elevation_m - coalesce(g.height_m, h.assumed_m) AS m) gap
    CROSS JOIN LATERAL (
        SELECT
            -- Equation 3, with sigma 0.5 m. PostgreSQL raises an error when exp() underflows.
            CASE WHEN gap.m IS NULL THEN 1
                 WHEN abs(gap.m) > 10 THEN 0
                 ELSE exp(-(gap.m ^ 2) / (2 * 0.5 ^ 2)) END AS elevation,
            coalesce(r.coverage, 1) AS coverage,
            -- Equation 6, with 16 bins of 22.5 degrees.
            CASE WHEN d.deviation_deg IS NULL OR d.deviation_deg < 22.5 / 2 THEN 1
                 WHEN d.deviation_deg < 3 * 22.5 / 2 THEN 0.5
                 ELSE 0 END::double precision AS orientation
        OFFSET 0
    ) cue;
END;
COMMENT ON FUNCTION score_hypotheses IS
    'The scores of NYC3DCars, section 5, for a batch of footprints in the CRS of the database. '
    'A cue with no data scores 1.';
