"""Who and where, in the same words in every message."""

from pibayes.base.messages import Message, listed

WITH_DETAIL = Message("{name} ({detail})")


def name_scene(device: str, sensor: str | None, wearer: str | None, place: str | None) -> Message:
    """As in "Mrs Wang, Room 101 (floor-1)"."""
    if wearer or place or sensor:
        return WITH_DETAIL.filled(name=listed([wearer or "", place or sensor or ""]), detail=device)
    return listed([device])


def name_sensor(sensor: str, wearer: str | None, place: str | None) -> Message | str:
    """As in "belt-3 (Mrs Wang, Room 101)". One that nobody wears goes by its name alone."""
    return (
        WITH_DETAIL.filled(name=sensor, detail=listed([wearer, place or ""])) if wearer else sensor
    )
