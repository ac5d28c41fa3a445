"""The codes of New York's planimetric layers, and the layers' names in its downloads."""

from dataclasses import dataclass

CODE = ("feature_code", "feat_code", "feature_co")
SUB_CODE = ("sub_feature_code", "sub_code", "sub_featur")
ROOF_HEIGHT = ("height_roof", "height_roo")


@dataclass(frozen=True)
class Theme:
    what: str
    kind: str | None  # the `load` command that takes it
    dimension: int
    layer_names: tuple[str, ...] = ()
    codes: tuple[int, ...] = ()


ROADBED = Theme("roadbed", "roadbed", 2, ("roadbed",), (3500,))
SIDEWALK = Theme("sidewalks", "sidewalk", 2, ("sidewalk",), (3800,))
MEDIAN = Theme("medians", "median", 2, ("median",), (3600,))
BUILDINGS = Theme("buildings", "buildings", 2, ("building", "bldg"), (2100,))
CENTERLINE = Theme(
    "centrelines", "centerline", 1, ("lion", "centerline", "centreline", "cscl", "streetcl")
)
SPOT_HEIGHTS = Theme("spot heights", "elevation", 0, ("elevation",), (3000, 3010, 3020))
_PAVEMENT_EDGE = Theme("pavement edges", None, 1, codes=(2260,))

THEME_BY_CODE = {
    code: theme
    for theme in (ROADBED, SIDEWALK, MEDIAN, BUILDINGS, SPOT_HEIGHTS, _PAVEMENT_EDGE)
    for code in theme.codes
}
