"""Phrases for messages."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "photo"), counted(1200, "box", "boxes")
    ('1 photo', '1,200 boxes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"
