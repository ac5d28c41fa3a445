"""What `overlay` can be asked for. It imports nothing heavy, so the command's help can use it."""

from enum import StrEnum


class Layer(StrEnum):
    horizon = "horizon"
    roadbed = "roadbed"
    sidewalk = "sidewalk"
    median = "median"
    buildings = "buildings"
    zones = "zones"
    shapes = "shapes"


class Kind(StrEnum):
    picture = "picture"
    labels = "labels"
    occlusion = "occlusion"
