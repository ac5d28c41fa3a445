from dataclasses import replace

import pytest

from benchmarks.film_truth import counts, dwells, true_tracks
from benchmarks.filmed_street import FILMS, write_film
from nyc3dgeo.db.connection import open_database


@pytest.mark.slow
def test_a_film_gives_its_counts_and_dwell_times(cli, db, tmp_path, shared_data):
    film = replace(FILMS["pole"], duration_s=55)
    scene = write_film(shared_data / "meshes", tmp_path, film)

    cli("run", scene, "--out", tmp_path / "out", "--db", db)

    tracks = true_tracks(film)
    with open_database(db, write=True) as conn:
        crossed, stood = counts(conn, tmp_path, film, tracks), dwells(conn, tmp_path, tracks)
    assert crossed.true.sum() > 20
    assert (crossed.counted - crossed.true).abs().sum() <= 0.05 * crossed.true.sum()
    assert len(stood)
    assert stood.error_samples.abs().max() <= 2
