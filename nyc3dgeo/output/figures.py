"""The accuracy figures, named and rounded for people."""

from collections.abc import Mapping

_NAMES = {
    "labels": ("Scored labels", "{:d}"),
    "matched": ("Labels matched", "{:d}"),
    "ap": ("Average precision (AP)", "{:.3f}"),
    "aos": ("Average orientation similarity (AOS)", "{:.3f}"),
    "precision": ("Precision at score 0.5", "{:.1%}"),
    "recall": ("Recall at score 0.5", "{:.1%}"),
    "position_mean_m": ("Position error, mean", "{:.2f} m"),
    "position_median_m": ("Position error, median", "{:.2f} m"),
    "position_per_vehicle_m": ("Position error, mean per vehicle", "{:.2f} m"),
    "elevation_mean_m": ("Elevation error, mean", "{:.2f} m"),
    "heading_mean_deg": ("Heading error, mean", "{:.1f}°"),
    "heading_median_deg": ("Heading error, median", "{:.1f}°"),
    "flips": ("Front and rear flipped", "{:.1%}"),
    "inside_error_m": ("True positions inside error_m", "{:.1%}"),
    "idf1": ("Identity (IDF1)", "{:.3f}"),
    "vehicles": ("Vehicles counted", "{:d}"),
    "tracks": ("Vehicles labelled", "{:d}"),
    "fused_median_m": ("Stationary vehicles' error, median", "{:.2f} m"),
}


def spelled(figures: Mapping[str, float | None]) -> dict[str, str]:
    return {
        _NAMES[key][0]: "n/a" if value is None else _NAMES[key][1].format(value)
        for key, value in figures.items()
    }
