"""Finds the photo that a row of a user's file means."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from nyc3dgeo.load.photos import photo_name


class PhotoNames:
    """An exact name wins. Else case, folders and the suffix may differ, if only one photo fits."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = set(names)
        self._loose: dict[str, set[str]] = defaultdict(set)
        for name in self._exact:
            path = PurePosixPath(name.casefold())
            for spelling in (str(path), path.name, path.stem):
                self._loose[spelling].add(name)

    def find(self, written: str) -> str | None:
        """
        >>> names = PhotoNames(["a/1.jpg", "b/1.jpg", "2.jpg"])
        >>> [names.find(each) for each in ("photos\\\\A\\\\1.JPG", "1.jpg", "c/1.jpg", "2")]
        ['a/1.jpg', None, None, '2.jpg']
        """
        name = photo_name(written)
        if name in self._exact:
            return name
        parts = name.casefold().split("/")
        for start in range(len(parts)):
            tail = "/".join(parts[start:])
            # Only a whole name may match once folders are dropped: c/1.jpg is not a/1.jpg.
            fits = [n for n in self._loose.get(tail, ()) if start == 0 or n.casefold() == tail]
            if len(fits) == 1:
                return fits[0]
        return None

    def find_all(self, written: Iterable[str]) -> dict[str, str | None]:
        """A photo that one spelling names exactly is not also given to a looser one."""
        found = {each: self.find(each) for each in set(written)}
        exact = {name for each, name in found.items() if name == photo_name(each)}
        return {
            each: None if name in exact and _folder(each) != _folder(name or "") else name
            for each, name in found.items()
        }


def _folder(name: str) -> str:
    return photo_name(name).casefold().rpartition("/")[0]
