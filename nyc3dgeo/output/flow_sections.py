"""The report's sections on moving traffic. Each takes the rows of its query."""

from itertools import cycle

import pandas as pd

from nyc3dgeo.output.charts import Columns, Section, Table
from nyc3dgeo.output.figures import durations, numbers, place_names
from nyc3dgeo.output.palette import MAIN, PALE, SERIES, TYPE_COLOURS

_MOST_CHARTS, _NEARLY_ALL = 4, 0.9
_MOVEMENTS = dict(zip(("left", "through", "right", "u-turn"), SERIES, strict=False))
_MOVEMENTS |= {"unknown": "#c5cad3"}


def counts(rows: pd.DataFrame) -> Section:
    rows = rows.assign(
        place=place_names(rows.name, rows.zone_id.fillna(-rows.street_id), rows.unit)
    )
    way = ["place", "direction"]
    # Each type's row repeats the time that its interval was watched.
    slots = rows.groupby([*way, "interval_start"], dropna=False).agg(
        n=("n_vehicles", "sum"), observed_s=("observed_s", "first"), unit=("unit", "first")
    )
    slots["n_observed"] = slots.n.where(slots.observed_s.notna())
    ways = slots.groupby(way, dropna=False).agg(
        {"n": "sum", "n_observed": "sum", "observed_s": "sum", "unit": "first"}
    )
    ways = ways.sort_values(["unit", "n"], ascending=[True, False])
    # Against a one-way street, only the intervals with a vehicle have rows.
    observed_s = ways.observed_s.where(ways.observed_s > 0).groupby("place").transform("max")
    by_type = rows.groupby([*way, "type"]).n_vehicles.sum().unstack().reindex(ways.index)
    places = ways.index.get_level_values("place")
    cells = {
        "Place": places,
        "Direction": ways.index.get_level_values("direction").fillna(""),
        "Vehicles": numbers(ways.n),
        "Per hour": numbers(ways.n_observed * 3600 / observed_s, 1),
        "Watched for": durations(observed_s),
    }
    note = "Vehicles across each count line and along each street."
    if observed_s.isna().any():
        note += " With no time given, only those that happened to be seen: more may have passed."
    charted = places[observed_s.notna() & (ways.n > 0)].unique()[:_MOST_CHARTS]
    charts = [_over_time(rows, place) for place in charted if rows.interval_start.nunique() > 1]
    return Section("Counts", note, Table.of(cells, 2, by_type, TYPE_COLOURS), charts)


def _over_time(rows: pd.DataFrame, place: str) -> Columns:
    step = (rows.interval_end - rows.interval_start).median()
    starts = pd.DatetimeIndex(rows.interval_start.dropna().unique()).sort_values()
    # An interval that nothing watched has no rows, but it keeps its place on the axis.
    gaps = pd.date_range(starts[0], starts[-1], freq=step)
    starts = starts.union(gaps[[abs(starts - each).min() > step / 2 for each in gaps]])
    own = rows[rows.place == place]
    bars = own.groupby(["interval_start", "direction"]).n_vehicles.sum().unstack().reindex(starts)
    observed_s = own.groupby("interval_start").observed_s.max().reindex(starts)
    is_watched = observed_s >= _NEARLY_ALL * step.total_seconds()
    form = "%H:%M"
    if starts[-1] - starts[0] >= pd.Timedelta("1D"):
        form = "%-d %b" if step >= pd.Timedelta("23h") else "%a %H:%M"
    title = f"{place}: vehicles in each {durations([step.total_seconds()])[0]}"
    colours = dict(zip(bars, cycle(SERIES)))
    return Columns.of(title, starts.strftime(form), bars, colours, is_watched)


def turns(rows: pd.DataFrame) -> Section:
    rows = rows.assign(
        place=place_names(rows.name, rows.intersection_id, "intersection"),
        approach=rows.approach.fillna("not seen"),
    )
    moves = rows.groupby(["place", "approach", "movement"]).n_vehicles.sum().unstack(fill_value=0)
    moves = moves.loc[moves.sum(axis=1).sort_values(ascending=False).index]
    cells = {
        "Intersection": moves.index.get_level_values("place"),
        "Approach": moves.index.get_level_values("approach"),
        **{name.capitalize(): numbers(moves[name]) for name in _MOVEMENTS if name in moves},
    }
    note = "A movement is unknown if the vehicle was not seen both coming and going."
    return Section("Turns", note, Table.of(cells, 2, moves, _MOVEMENTS))


def speeds(rows: pd.DataFrame) -> Section:
    rows = rows.sort_values("n_vehicles", ascending=False)

    def in_both_units(name: str) -> list[str]:
        pairs = zip(rows[f"{name}_km_per_h"], rows[f"{name}_mph"], strict=True)
        return [f"{km:.0f} km/h · {miles:.0f} mph" for km, miles in pairs]

    cells = {
        "Street": place_names(rows.name, rows.street_id, "street"),
        "Direction": rows.direction.fillna(""),
        "Vehicles": numbers(rows.n_vehicles),
        "Median": in_both_units("median"),
        "85th percentile": in_both_units("p85"),
    }
    note = "Each vehicle counts once, with its speed while it moved."
    return Section("Speeds", note, _percentiles(cells, rows.median_m_per_s, rows.p85_m_per_s))


def journeys(rows: pd.DataFrame) -> Section:
    routes = rows.drop_duplicates(["unit", "from_place", "to_place"])
    routes = routes.sort_values("n_journeys", ascending=False)
    cells = {
        "From": routes.from_place,
        "To": routes.to_place,
        "Vehicles": numbers(routes.n_journeys),
        "Median": durations(routes.median_s),
        "85th percentile": durations(routes.p85_s),
    }
    note = "Travel times of the vehicles that were seen at both places."
    return Section("Journeys", note, _percentiles(cells, routes.median_s, routes.p85_s))


def _percentiles(cells: dict, median: pd.Series, p85: pd.Series) -> Table:
    bars = pd.DataFrame({"median": median, "85th percentile": p85 - median})
    return Table.of(cells, 2, bars, {"median": MAIN, "85th percentile": PALE})
