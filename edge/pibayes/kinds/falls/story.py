"""What happened to the wearer, in the words that a carer needs first."""

import math

import numpy as np
from numpy.typing import NDArray

from pibayes.base.messages import Message
from pibayes.base.motion import Floats
from pibayes.kinds.falls.features import LYING_DEG, TIPPED_DEG
from pibayes.kinds.falls.windows import Windows

_UPRIGHT_DEG = 30.0
_STILL_G = 0.05
_SEEN_BEFORE_S, _SEEN_AFTER_S = 2.0, 1.0

_STORY = Message("{before}, now {after}{movement}")
# At the waist, sitting up straight cannot be told from standing.
_WAS_UP, _WAS_LYING = (
    Message("Was standing or sitting"),
    Message("Was lying down, may have fallen out of bed"),
)
_SANK = Message("Was standing or sitting, sank down slowly")
_LYING, _SLUMPED = Message("lying"), Message("slumped")
_UPRIGHT = Message("upright (perhaps sitting on the floor)")
# Until the wearer has walked, nobody knows which way is up.
_TIPPED = Message("The body tipped over{movement}")
_TIPPED_SLOWLY = Message("The body tipped over slowly{movement}")
_JOLTED = Message("The body took a jolt{movement}")
_MOVEMENTS = {True: Message(" and not moving"), False: Message(" and moving")}
_LATER = {True: Message(", and is not moving"), False: Message(", and is moving")}


def tell(windows: Windows, found: dict[str, Floats], is_slow: NDArray[np.bool_]) -> list[Message]:
    # Beyond the signal's ends the windows only suppose a posture, which is nothing to tell a carer.
    is_seen = (windows.seen_before_s >= _SEEN_BEFORE_S) & (windows.seen_after_s >= _SEEN_AFTER_S)
    before_deg = np.where(is_seen, found["lean_before_deg"], np.nan)
    columns = (before_deg, found["lean_after_deg"], found["tilt_deg"], found["unrest_g"], is_slow)
    return list(map(_story, *(column.tolist() for column in columns)))


def _story(
    before_deg: float, after_deg: float, tilt_deg: float, unrest_g: float, is_slow: bool
) -> Message:
    has_posture = not math.isnan(before_deg)
    words = _MOVEMENTS if has_posture else _LATER
    movement = "" if math.isnan(unrest_g) else words[unrest_g < _STILL_G]
    if not has_posture:
        what = _TIPPED_SLOWLY if is_slow else _TIPPED if tilt_deg > TIPPED_DEG else _JOLTED
        return what.filled(movement=movement)
    before = _WAS_LYING if before_deg > LYING_DEG else _SANK if is_slow else _WAS_UP
    after = _LYING if after_deg > LYING_DEG else _SLUMPED if after_deg > _UPRIGHT_DEG else _UPRIGHT
    return _STORY.filled(before=before, after=after, movement=movement)
