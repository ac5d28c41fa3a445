"""The options of map layers and elevation."""

from nyc3dgeo.load.source import FileSource


class VectorSource(FileSource):
    layer: str | None = None
    crs: str | None = None


class ElevationSource(FileSource):
    crs: str | None = None
    unit: str | None = None


class OsmSource(FileSource):
    pass
