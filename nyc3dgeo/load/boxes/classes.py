"""Tells which boxes are vehicles, from their classes' names or numbers."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from nyc3dgeo.errors import InputError
from nyc3dgeo.progress import say

IGNORE = "ignore"

# What a name's last word says of car, truck and bus.
_CAR_TRUCK_BUS = {
    "car auto automobile sedan saloon hatchback suv minivan jeep taxi coupe wagon": (1, 0, 0),
    "van pickup ambulance police": (0.5, 0.5, 0),
    "truck lorry": (0, 1, 0),
    "bus buses coach minibus": (0, 0, 1),
    "vehicle": (0.8, 0.15, 0.05),
}
_VEHICLES = {word: odds for words, odds in _CAR_TRUCK_BUS.items() for word in words.split()}
_IGNORED = {IGNORE, "ignored", "dontcare", "misc", "region"}
_NOT_VEHICLES = set(
    """person people pedestrian sitting rider cyclist motorcyclist tricyclist bicycle bike
    motorcycle motorbike motor scooter tricycle barrow tram train boat airplane aeroplane
    trafficcone cone barrier light sign hydrant meter bench plate dog other""".split()  # noqa: SIM905
)
_COCO = {
    "coco80": {"2": "car", "5": "bus", "7": "truck"},
    "coco91": {"3": "car", "6": "bus", "8": "truck"},
}


def car_truck_bus(name: str) -> tuple[float, float, float] | None:
    """
    >>> car_truck_bus("Delivery_Trucks"), car_truck_bus("bus stop")
    ((0, 1, 0), None)
    """
    return _VEHICLES.get(_last_word(name))


def is_unknown(name: str) -> bool:
    return _last_word(name) not in {*_VEHICLES, *_NOT_VEHICLES, IGNORE}


def named(path: Path, classes: pd.Series, listed: Mapping[str, str], option: str) -> pd.Series:
    """Each box's class as a word. `option` is a COCO numbering, or pairs such as `ups=truck`."""
    names = classes.map({name: _plain(name) or "vehicle" for name in set(classes)})
    pairs = _pairs(option)
    numbered = names[names.str.isdecimal()]
    if len(numbered) and not listed and not set(numbered) & set(pairs):
        listed = _COCO.get(option.lower()) or _evident_numbering(path, numbered)
    listed = {number: _plain(name) for number, name in listed.items()}

    def word(name: str) -> str:
        name = pairs.get(name) or listed.get(name, name)
        name = pairs.get(name, name)
        return "other" if name.isdecimal() else IGNORE if _last_word(name) in _IGNORED else name

    return names.map({name: word(name) for name in set(names)})


def _evident_numbering(path: Path, numbers: pd.Series) -> Mapping[str, str]:
    counts = numbers.value_counts()
    # A street's commonest class is the car, or the person where the classes are many.
    commonest = counts.index[: 2 if counts.index.astype(int).max() >= 9 else 1]
    if len(counts) == 1 and counts.index[0] in ("0", "1"):
        say(f"{path} has one class, {counts.index[0]}, which is taken to mean vehicle.")
        return {counts.index[0]: "vehicle"}
    for scheme, names in _COCO.items():
        car, *_ = names
        person = str(int(car) - 2)
        if [number for number in commonest if number != person][:1] == [car] and not (
            scheme == "coco91" and "0" in counts
        ):
            meaning = ", ".join(f"{number} {name}" for number, name in names.items())
            say(f"{path} names no classes, so they are taken as COCO's: {meaning}.")
            return names
    raise InputError(
        f"{path} has the class numbers {', '.join(sorted(counts.index, key=int))} and no names "
        "for them. Say which are vehicles with --classes (classes in a scene file): for example "
        "0=car,1=truck, or coco80 (2 is car) or coco91 (3 is car)."
    )


def _pairs(option: str) -> dict[str, str]:
    if not option or option.lower() in _COCO:
        return {}
    pairs = {}
    for pair in option.split(","):
        theirs, _, ours = map(_plain, pair.partition("="))
        if not theirs or is_unknown(ours):
            raise InputError(
                f"--classes has {pair.strip()!r}. Give coco80, coco91, or pairs such as "
                "0=car,ups=truck that end in car, van, truck, bus, vehicle, ignore or other."
            )
        pairs[theirs] = ours
    return pairs


def _plain(name: str) -> str:
    """A spreadsheet or a data frame may write class 2 as 2.0."""
    return re.sub(r"^(\d+)[.,]0*$", r"\1", name.strip().lower())


def _last_word(name: str) -> str:
    word = ["", *re.findall(r"[^\W\d_]+", name.lower())][-1]
    return word if word in _VEHICLES else word.removesuffix("s")
