"""What a wearable says among its readings: `help`, `cancel` and its battery's level."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

from pibayes.base.readings import Readings
from pibayes.base.strict_json import parse_json
from pibayes.wire.clock_wraps import ClockWraps

Word = Literal["help", "cancel", "battery"]
WORDS: tuple[Word, ...] = ("help", "cancel", "battery")
MAX_WAITING = 256

# Also `HELP!`, `battery: 37%`, and the `{'help': True}` that MicroPython prints.
_LINE = re.compile(
    r"""\{?\s*["']?(help|cancel|battery)\b["']?[\s:=,]*+["']?([\w.%]*(?: %)?)["']?[\s!,;]*\}?""",
    re.ASCII,
)
# After a time, a reading that the button cut short, or a port's noise. Not a menu's `3. Help`.
_RUN_ON_HELP = re.compile(r"[-+.,;\d\s\ufffd]*[\d\ufffd][-.,;\t]*help!?")
_MAX_LINE_BYTES = 256
_LEVEL = re.compile(r"(\d{1,3}(\.\d+)?) ?(%?)", re.ASCII)
_MAX_VOLTS = 5
_OVERTAKEN_AFTER_S = 1.0


class WearableNotice(NamedTuple):
    word: Word
    percent: int | None = None
    """From 0 to 100, for `battery`."""
    after_t: float | None = None
    """The `t` of the last reading that came before it, if there was one.

    A `cancel` with a `t` of its own has that, or None if the readings have long passed it.
    """


class NoticeTray:
    """Keeps a parser's notices, each placed among the readings, until they are taken."""

    def __init__(self, wraps: ClockWraps | None = None, t_per_s: float = 1.0) -> None:
        """`wraps` is the clock of a motion sensor that sends lines."""
        self._wraps, self._t_per_s = wraps, t_per_s
        self._unplaced: list[tuple[WearableNotice, int]] = []
        self._waiting: list[WearableNotice] = []
        self._last_times: NDArray[Any] | None = None

    def add(self, notice: WearableNotice, rows_before: int) -> None:
        """`rows_before` counts within the readings that `place` is given next."""
        self._unplaced.append((notice, rows_before))

    def read_line(self, line: bytes, rows_before: int) -> bool:
        """Whether this line, which is no reading, speaks of a notice, if only to say `false`."""
        if len(line) > _MAX_LINE_BYTES:
            return False
        text = line.decode("utf-8-sig", "replace").replace("\0", "").strip().lower()
        if self._wraps and _RUN_ON_HELP.fullmatch(text):
            text = "help"
        if match := _LINE.fullmatch(text):
            is_bare = match[2] in ("", ".") and not {*":={"} & {*text}
            return self.read_values({match[1]: is_bare or match[2]}, rows_before)
        try:
            return text.startswith("{") and self.read_values(parse_json(text), rows_before)
        except ValueError:
            return False

    def read_values(self, values: Mapping[str, object], rows_before: int) -> bool:
        """The same for values by their names, in lower case."""
        words = [word for word in WORDS if word in values]
        for word in words:
            text = str(values[word]).strip().lower()
            if word != "battery":
                if text in ("true", "1"):
                    own_t = self._read_time(values) if word == "cancel" else None
                    self.add(WearableNotice(word, after_t=own_t), rows_before)
            elif (percent := _read_percent(text)) is not None:
                self.add(WearableNotice(word, percent), rows_before)
        return bool(words)

    def place(self, readings: Readings | None) -> None:
        """Call with what each `feed` gives."""
        times = readings.get("t") if readings else None
        for notice, rows in self._unplaced:
            earlier = times[:rows] if rows and times is not None else self._last_times
            is_timed = earlier is not None and earlier.dtype != object
            after_t = float(earlier[-1]) if earlier is not None and is_timed else None
            own_t = notice.after_t
            own_t = self._wraps.place(own_t) if self._wraps and own_t is not None else None
            if own_t is not None and after_t is not None:
                after_t = own_t if own_t > after_t - _OVERTAKEN_AFTER_S else None
            self._keep(notice._replace(after_t=after_t))
        self._unplaced.clear()
        if times is not None:
            self._last_times = times

    def take(self) -> list[WearableNotice]:
        taken, self._waiting = self._waiting, []
        return taken

    def _read_time(self, values: Mapping[str, object]) -> float | None:
        try:
            return float(str(values.get("t"))) / self._t_per_s
        except ValueError:
            return None

    def _keep(self, notice: WearableNotice) -> None:
        # Only its own word makes room, so that no flood of levels can push out a call for help.
        if len(self._waiting) >= MAX_WAITING and (
            oldest := next((old for old in self._waiting if old.word == notice.word), None)
        ):
            self._waiting.remove(oldest)
        self._waiting.append(notice)


def _read_percent(text: str) -> int | None:
    """`3.7` and `0.37` are volts and a fraction, and would pass for a flat battery."""
    if not (match := _LEVEL.fullmatch(text)):
        return None
    level = float(match[1])
    is_other_unit = match[2] and not match[3] and level < _MAX_VOLTS
    return None if is_other_unit or level > 100 else round(level)
