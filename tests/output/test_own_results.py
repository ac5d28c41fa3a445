import pytest
import shapely

from nyc3dgeo import Database, Nyc3dgeoError
from tests.output.afternoon import write_afternoon
from tests.street import write_vector


def test_run_replaces_its_own_results_and_nothing_of_the_users(db, tmp_path):
    scene, out = write_afternoon(tmp_path / "scene", range(1)), tmp_path / "out"
    out.mkdir()
    for name in ("vehicles.csv", "report.html"):
        (out / name).write_text("track,lon,lat\n")
        with pytest.raises(Nyc3dgeoError, match=f"{name} exists and `run` did not write it"):
            Database(db).run(scene, out)
        assert (out / name).read_text() == "track,lon,lat\n"
        (out / name).unlink()

    first, second = (Database(db).run(scene, out) for _ in range(2))
    assert first == second

    write_vector(out / "result.gpkg", [shapely.box(0, 0, 1, 1)], layer="buildings")
    with pytest.raises(Nyc3dgeoError, match="a layer buildings that `run` did not write"):
        Database(db).run(scene, out)
