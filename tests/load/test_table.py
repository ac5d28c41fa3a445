import pytest

from nyc3dgeo.errors import InputError
from nyc3dgeo.load.table import read_table

CLEAN = "photo,x1,height_m,day\ncafé.jpg,1171,-1.25,2025-06-17\nb.jpg,211999.125,3,2025-06-18\n"
GERMAN = "photo;x1;height_m;day\ncafé.jpg;1171;-1,25;17.06.2025\nb.jpg;211999,125;3;18.06.2025\n"


def read(tmp_path, content, name="table.csv"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(path, ("photo", "x1"))
    table.refuse_misspelt(("photo", "x1", "height_m"))
    return table.text("photo"), table.numbers("x1").tolist(), table.numbers("height_m").tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        GERMAN,
        "sep=;\n" + GERMAN,
        GERMAN.encode("cp1252"),
        GERMAN.replace(";", "\t").encode("utf-16"),
        GERMAN.replace("1171", "1.171").replace("211999", "211.999"),
        GERMAN.replace("1171", "1\u00a0171").replace("211999", "211\u00a0999"),
        CLEAN.replace("1171", '"1,171"').replace("211999.125", '"211,999.125"'),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("photo,x1,height_m", " Photo, X1 ,Height (m)"),
        "Survey of June, north side\n,,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("2025-06-17", '"June 17, 2025"').replace("2025-06-18", "6/18/25"),
        CLEAN.replace("-1.25", "−1.25 m"),
        CLEAN.replace("é", "e\u0301"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == (["café.jpg", "b.jpg"], [1171, 211999.125], [-1.25, 3])


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path):
    rows = "".join(f"corner_{n}.jpg,−73.98502246,1.6\n" for n in range(8))

    assert read(tmp_path, "photo,x1,height_m\n" + rows)[1] == [-73.98502246] * 8


def test_three_decimals_between_commas_are_decimals(tmp_path):
    assert read(tmp_path, "photo,x1\na.jpg,1.171")[1] == [1.171]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("photo;x1\na.jpg;1.171", "line 2: x1 is 1.171, which may be a decimal or count thousands"),
        ('photo,x1\na.jpg,"1,171"', "may be a decimal or count thousands"),
        (CLEAN.replace("-1.25", "-1,25"), "line 2: the row has 5 cells and the header 4"),
        (CLEAN.replace("-1.25", "4 ft"), "height_m is '4 ft', which is not a number"),
        (CLEAN.replace("-1.25", "#DIV/0!"), "not a number"),
        (CLEAN.replace("height_m", "height"), "If it is height_m, rename it"),
        (CLEAN.replace("day", "X1"), "two columns named x1"),
        (CLEAN.replace("x1", "left"), "has no column x1"),
        ("photo,x1\n", "no rows"),
        ("", "has no column photo, x1"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_a_columns_range_settles_what_its_spelling_leaves_open(tmp_path):
    (tmp_path / "a.csv").write_text("photo;lat\na.jpg;40,757")

    assert read_table(tmp_path / "a.csv", ["lat"]).numbers("lat", high=90) == [40.757]


def test_a_workbook_is_named_as_one(tmp_path):
    with pytest.raises(InputError, match="is a workbook"):
        read(tmp_path, b"PK\x03\x04\x81", "table.xlsx")
