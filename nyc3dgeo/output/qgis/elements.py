"""The two forms in which a project holds values: attributes, and trees of options."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def element(tag: str, /, *content: Element | str | None, **attributes: object) -> Element:
    made = Element(tag, {name: _text(value) for name, value in attributes.items()})
    made.extend(each for each in content if isinstance(each, Element))
    made.text = "".join(_text(each) for each in content if isinstance(each, str))
    return made


def children(**values: object) -> list[Element]:
    return [element(name, _text(value)) for name, value in values.items()]


def options(values: Mapping[str, object], **attributes: object) -> Element:
    return element(
        "Option",
        *(_option(name, value) for name, value in values.items()),
        type="Map",
        **attributes,
    )


def _option(name: str, value: object) -> Element:
    if isinstance(value, Mapping):
        return options(value, name=name)
    if isinstance(value, bool):
        return element("Option", name=name, type="bool", value=str(value).lower())
    return element("Option", name=name, type="QString", value=value)


def _text(value: object) -> str:
    return _NOT_IN_XML.sub("", str(int(value) if isinstance(value, bool) else value))
