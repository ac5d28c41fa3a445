import numpy as np
import pytest

from nyc3dgeo.evaluate.metrics import figures
from nyc3dgeo.evaluate.protocol import FALSE_ALARM, LEFT_OUT, Predictions, Truth, claims

SHARED = {"photo_id": 1, "xy": (0.0, 0.0), "elevation_m": 0.0, "heading_deg": 0.0}
LABEL = SHARED | {"track": None, "is_ignore": False}
LABEL |= dict.fromkeys(("occlusion", "truncated", "range_m"), np.nan)


def box(column, height=40):
    return (100 * column, 0, 100 * column + 50, height)


def rows(kind, defaults, *changes):
    names = [*defaults, "box"]
    return kind(**{name: np.array([(defaults | each)[name] for each in changes]) for name in names})


def labels(*changes):
    return rows(Truth, LABEL, *changes)


def sightings(*changes):
    return rows(Predictions, SHARED | {"score": 0.9, "error_m": 2.0}, *changes)


def test_the_better_score_claims_a_label_and_the_other_is_a_false_alarm():
    found = sightings(
        {"box": box(0), "score": 0.6}, {"box": box(0, 45)}, {"box": box(0), "photo_id": 2}
    )

    assert claims(found, labels({"box": box(0)})).tolist() == [FALSE_ALARM, 0, FALSE_ALARM]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"occlusion": 1, "truncated": 0, "range_m": 50}, 0),
        ({"occlusion": 2}, LEFT_OUT),
        ({"truncated": 1}, LEFT_OUT),
        ({"range_m": 50.1}, LEFT_OUT),
        ({"box": box(0, 24)}, LEFT_OUT),
        ({"box": box(0, 81)}, FALSE_ALARM),
        ({"box": (20, 0, 900, 900), "is_ignore": True}, LEFT_OUT),
        ({"box": (30, 0, 900, 900), "is_ignore": True}, FALSE_ALARM),
    ],
)
def test_which_labels_count(change, expected):
    assert claims(sightings({"box": box(0)}), labels({"box": box(0)} | change)) == expected


def test_a_small_unmatched_sighting_is_left_out():
    assert claims(sightings({"box": box(5, 24)}), labels({"box": box(0)})) == LEFT_OUT


def test_the_figures_of_a_case_worked_out_on_paper():
    truth = labels(*({"box": box(column), "track": "ab"[column > 1]} for column in range(4)))
    found = sightings(
        {"box": box(0), "score": 0.9, "xy": (3, 4), "elevation_m": -0.6},
        {"box": box(9), "score": 0.8},
        {"box": box(1), "score": 0.7, "xy": (0, 1), "heading_deg": 180},
        {"box": box(2), "score": 0.3, "heading_deg": 300},
    )

    assert figures(found, truth) == pytest.approx(
        {
            "labels": 4,
            "matched": 3,
            "ap": (1 + 3 / 4 + 3 / 4 + 0) / 4,
            "aos": (1 + 1.75 / 4 + 1.75 / 4 + 0) / 4,
            "precision": 2 / 3,
            "recall": 2 / 4,
            "position_mean_m": 2,
            "position_median_m": 1,
            "position_per_vehicle_m": 1.5,
            "elevation_mean_m": 0.2,
            "heading_mean_deg": 80,
            "heading_median_deg": 60,
            "flips": 1 / 3,
            "inside_error_m": 2 / 3,
        }
    )


def test_tied_scores_get_no_credit_for_their_order():
    found = sightings({"box": box(0), "score": 0}, {"box": box(9), "score": 0})

    assert figures(found, labels({"box": box(0)}))["ap"] == 0.5


def test_boxes_alone_give_ap_and_no_other_figure():
    flat = {"box": box(0), "xy": (np.nan, np.nan), "heading_deg": np.nan}

    found = figures(sightings({"box": box(0)}), labels(flat))

    assert (found["ap"], found["aos"], found["position_mean_m"]) == (1, None, None)


def test_the_paper_scores_hard_labels_and_excuses_no_small_sighting():
    truth = labels({"box": box(0, 20), "occlusion": 4, "truncated": 1, "range_m": 90})
    found = sightings({"box": box(0, 20)}, {"box": box(5, 20)})

    assert claims(found, truth, as_paper=True).tolist() == [0, FALSE_ALARM]


def test_the_paper_averages_over_every_recall_and_measures_errors_at_precision_090():
    truth = labels(*({"box": box(column)} for column in range(11)))
    hits = [{"box": box(column), "xy": (0, 1)} for column in range(8)]
    false_alarm, ninth, tenth = {"box": box(20)}, {"box": box(8), "xy": (0, 10)}, {"box": box(9)}
    ranked = [*hits, false_alarm, ninth, false_alarm, tenth]
    found = sightings(*(each | {"score": 1 - rank / 100} for rank, each in enumerate(ranked)))

    result = figures(found, truth, as_paper=True)

    assert result["ap"] == pytest.approx((8 + 9 / 10 + 10 / 12 + 0) / 11)
    assert (result["matched"], result["position_mean_m"]) == (9, 2)


def test_the_paper_gives_no_error_where_precision_never_reaches_090():
    found = sightings({"box": box(9)}, {"box": box(0), "score": 0.6})

    assert figures(found, labels({"box": box(0)}), as_paper=True)["position_mean_m"] is None
