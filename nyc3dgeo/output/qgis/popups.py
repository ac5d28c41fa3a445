"""What a click on a feature, or the pointer over it, shows: a few facts and its photo."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from nyc3dgeo.output.pictures import NAME_LENGTH
from nyc3dgeo.output.qgis.elements import element, options

_WIDTH_PX = 560
_FIGURES = ("_m", "_s", "_h", "_deg", "_time", "_look", "_share", "_percent", "score")
_IMAGE_VIEWER, _RELATIVE_TO_PROJECT, _STRING = 1, 1, 10

_PHOTO = "attribute('photo')"  # NULL in a layer with no such column
# The name that pictures.picture_name() gives.
_OWN = f"@nyc3dgeo_files || '/' || left(md5({_PHOTO}), {NAME_LENGTH}) || '.jpg'"
_HAS_OWN = f"{_PHOTO} IS NOT NULL AND file_exists(@project_folder || '/' || {_OWN})"
_VEHICLE = "coalesce(to_string(attribute('vehicle_id')), '')"
_STAND_IN = f"map_get(from_json(@nyc3dgeo_stand_ins), {_VEHICLE})"
_COMPUTED = {
    "picture": f"""CASE WHEN {_HAS_OWN} THEN {_OWN}
        WHEN {_STAND_IN} IS NOT NULL THEN @nyc3dgeo_files || '/' || {_STAND_IN} END""",
    "picture_note": f"""CASE WHEN "picture" IS NULL THEN 'The project has no picture of this.'
        WHEN {_PHOTO} IS NULL OR {_HAS_OWN} THEN 'Each box has its vehicle''s number.'
        ELSE 'The same vehicle at another time: the project has no copy of this photo.' END""",
}
_PICTURE_URL = """'file:///' || replace(
    regexp_replace(@project_folder, '^/', '') || '/' || "picture",
    array('%', '#', '?', '"', '&'), array('%25', '%23', '%3F', '%22', '%26'))"""


def popups(facts: Mapping[str, str], *, with_photo: bool) -> list[Element]:
    """`facts` are the columns to show, each with its caption."""
    rows = "".join(
        f"[% if({_column(name)} IS NULL, '', '{caption}: <b>' || {_as_text(name)} || '</b><br>') %]"
        for name, caption in facts.items()
    )
    if not with_photo:
        return [element("mapTip", rows)]
    image = f"""'<img width="{_WIDTH_PX}" src="' || {_PICTURE_URL} || '"><br>'"""
    tip = f"""[% if("picture" IS NULL, '', {image}) %]{rows}<i>[% "picture_note" %]</i>"""
    return [element("mapTip", tip), *_form({"picture": "Picture", "picture_note": "Note", **facts})]


def _form(captions: Mapping[str, str]) -> list[Element]:
    viewer = {
        "DocumentViewer": _IMAGE_VIEWER,
        "DocumentViewerWidth": _WIDTH_PX,
        "RelativeStorage": _RELATIVE_TO_PROJECT,
        "FileWidget": False,
    }
    widget = element("editWidget", element("config", options(viewer)), type="ExternalResource")
    computed = [
        element("field", name=name, expression=expression, type=_STRING, typeName="string")
        for name, expression in _COMPUTED.items()
    ]
    aliases = [element("alias", field=name, name=caption) for name, caption in captions.items()]
    shown = [element("attributeEditorField", name=name, showLabel=True) for name in captions]
    return [
        element("expressionfields", *computed),
        element("fieldConfiguration", element("field", widget, name="picture")),
        element("aliases", *aliases),
        element("editorlayout", "tablayout"),
        element("attributeEditorForm", *shown),
    ]


def _column(name: str) -> str:
    return f'"{name}"'


def _as_text(name: str) -> str:
    """A map tip is HTML, and a name from a user's file must not be."""
    value = _column(name)
    if name.startswith("local_"):
        return f"format_date({value}, 'yyyy-MM-dd HH:mm:ss')"
    if name.endswith(_FIGURES):
        return f"round({value}, 2)"
    return f"replace(to_string({value}), array('&', '<', '>'), array('&amp;', '&lt;', '&gt;'))"
