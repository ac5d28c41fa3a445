"""The report's sections on places. Each takes the rows of its query."""

import pandas as pd
import shapely
from geopandas import GeoDataFrame

from nyc3dgeo.output.charts import MOST_ROWS, Columns, Piece, Section, Table
from nyc3dgeo.output.figures import durations, numbers, percentages, period, place_names
from nyc3dgeo.output.palette import BLOCKING, MAIN, PALE, TYPE_COLOURS
from nyc3dgeo.wording import counted

_MOST_CONES, _MOST_RUNS = 100, 200


def density(rows: GeoDataFrame) -> Section:
    streets = rows[rows.unit == "street"].sort_values("n_vehicles", ascending=False)
    if len(streets):
        own, figure, heading = streets, streets.per_100_m, "Per 100 m"
        names = {"Street": place_names(own.name, own.street_id, "street")}
    else:
        own = rows.sort_values("per_look", ascending=False)
        figure, heading = own.per_look, "Per cell"
        names = {"Cell at": [f"{at.y:.5f}, {at.x:.5f}" for at in own.centroid.to_crs(4326)]}
    cells = names | {
        heading: numbers(figure, 1),
        "Vehicles": numbers(own.n_vehicles),
        "Looks": numbers(own.n_looks),
        "In view": percentages(own.seen_share),
    }
    note = "Vehicles in an average look, so that a much-photographed place seems no busier."
    return Section("Density", note, Table.of(cells, 1, pd.DataFrame({"": figure}), {"": MAIN}))


def blocked(rows: GeoDataFrame) -> Section:
    zones = rows[rows.unit == "zone"].sort_values("blocked_share", ascending=False)
    cells = {
        "Zone": zones.name,
        "Kind": zones.kind,
        "Blocked": percentages(zones.blocked_share, unknown="not seen"),
        "Events": numbers(zones.n_events),
        "Watched for": durations(zones.observed_s),
        "In view": percentages(zones.seen_share),
    }
    bars = pd.DataFrame({"blocked": zones.blocked_share, "perhaps blocked": zones.doubtful_share})
    table = Table.of(cells, 2, bars, {"blocked": BLOCKING, "perhaps blocked": "#e8b9c8"}, full=1)
    return Section(
        "Blocked zones", "The share of the watched time with a vehicle stopped there.", table
    )


def occupancy(rows: GeoDataFrame) -> Section:
    # Without curb zones, every side of every street in view has a row.
    rows = rows[rows.zone_id.notna() | (rows.total_sessions > 0)]
    if rows.empty:
        note = (
            "No vehicle is known to have parked, which takes a mapped curb or two minutes' watch."
        )
        return Section("Curbs", note)
    rows = rows.sort_values(["total_sessions", "filled_percent"], ascending=False)
    cells = {
        "Curb": place_names(rows.name, rows.zone_id.fillna(-rows.street_id), "street"),
        "": rows.kind,
        "Sessions": numbers(rows.total_sessions),
        "Per hour": numbers(rows.turnover, 1),
        "Mean dwell": durations(rows.average_dwell_time * 60),
        "Occupancy": percentages(rows.occupancy_percent / 100),
        "Filled": percentages(rows.filled_percent / 100),
    }
    note = (
        "Occupancy is all the dwell over the watched time, so two cars throughout make 200%. "
        "Filled is the share of the curb in view that they took up."
    )
    if n_cut_short := rows.n_cut_short.sum():
        note += f" {counted(n_cut_short, 'session')} began or ended unseen, and lasted longer."
    bars = pd.DataFrame({"filled": rows.filled_percent})
    return Section("Curbs", note, Table.of(cells, 2, bars, {"filled": MAIN}, full=100))


def by_hour(rows: GeoDataFrame) -> Section:
    charts = []
    for _, day in rows.groupby("weekday"):
        hours = range(rows.hour.min(), rows.hour.max() + 1)
        bars = day.fillna({"type": ""}).groupby(["hour", "type"]).per_look.sum().unstack()
        labels = [f"{hour:02}:00" for hour in hours]
        title = f"{day.day.iloc[0]}: vehicles in an average look"
        is_watched = [hour in bars.index for hour in hours]
        charts.append(Columns.of(title, labels, bars.reindex(hours), TYPE_COLOURS, is_watched))
    note = "Vehicles in view, by local hour and type."
    if len(charts) > 1 or len(charts[0].columns) > 1:
        return Section("By hour", note, charts=charts)
    cells = {
        "Hour": [f"{rows.day.iloc[0]} {labels[0]}"],
        "Vehicles": numbers([rows.n_vehicles.sum()]),
        "In an average look": numbers([rows.per_look.sum()], 1),
    }
    return Section("By hour", note, Table.of(cells, 1, bars, TYPE_COLOURS))


def coverage(rows: GeoDataFrame) -> Section:
    cameras = rows.groupby("camera").agg({"n_looks": "sum", "observed_s": "sum", "area_m2": "max"})
    cameras = cameras.sort_values("n_looks", ascending=False, kind="stable")
    first, last = rows.since.min(), rows.until.max()
    note = (
        f"{counted(cameras.n_looks.sum(), 'look')} from {counted(len(cameras), 'viewpoint')}. "
        "The map tints the ground in view, and nothing here speaks for the rest."
    )
    if len(cameras) > MOST_ROWS:
        return Section("Coverage", note)

    def runs(camera: str) -> list[Piece]:
        own = rows[(rows.camera == camera) & rows.since.notna()]
        scale = 100 / max((last - first).total_seconds(), 1) if len(own) else 0
        return [
            Piece(
                round(min((each.since - first).total_seconds() * scale, 99.5), 2),
                round(max(each.observed_s * scale, 0.5), 2),
                MAIN if each.is_continuous else PALE,
                period(each.since, each.until),
            )
            for each in own[:: -(-len(own) // _MOST_RUNS) or 1].itertuples()
        ]

    cells = zip(
        cameras.index,
        numbers(cameras.n_looks),
        durations(cameras.observed_s.where(cameras.observed_s > 0)),
        numbers(cameras.area_m2),
        strict=True,
    )
    kinds = {True: ("watched throughout", MAIN), False: ("snapshots", PALE)}
    table = Table(
        ["Viewpoint", "Looks", "Watched for", "Ground (m²)"],
        [(list(each), runs(each[0])) for each in cells],
        n_named=1,
        legend=dict(kinds[each] for each in rows.is_continuous[rows.since.notna()].fillna(False)),
    )
    return Section("Coverage", f"{note} Each bar runs from the first look to the last.", table)


def ground_in_view(rows: GeoDataFrame) -> shapely.Geometry:
    """A moving camera's cones overlap, so some of them show as much as all."""
    cones = rows.drop_duplicates("camera").geometry
    return shapely.union_all(cones[:: -(-len(cones) // _MOST_CONES) or 1].make_valid())
