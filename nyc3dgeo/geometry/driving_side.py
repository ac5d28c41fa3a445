"""Which side of the road traffic keeps to, from the time zone's country."""

from importlib.resources import files

_LEFT_HAND_COUNTRIES = """
    AG AI AU BB BD BM BN BS BT BW CC CK CX CY DM FJ FK GB GD GG GS GY HK ID IE IM IN JE JM JP KE KI
    KN KY LC LK LS MO MS MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN SB SC SG SH SR SZ TC TH TK TL
    TO TT TV TZ UG VC VG VI WS ZA ZM ZW
"""


def driving_side(timezone: str) -> str | None:
    """
    >>> driving_side("Australia/Perth"), driving_side("America/New_York"), driving_side("UTC")
    ('left', 'right', None)
    """
    for line in (files("tzdata.zoneinfo") / "zone.tab").read_text("utf-8").splitlines():
        country, *fields = line.split("\t")
        if fields[1:2] == [timezone]:
            return "left" if country in _LEFT_HAND_COUNTRIES.split() else "right"
    return None
