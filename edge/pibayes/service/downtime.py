"""After a crash or a power cut, says for how long nothing was watching."""

import math
import os
from contextlib import suppress
from datetime import UTC, datetime

from pibayes.base.messages import Message
from pibayes.service.parts import Feature, Services

FILE_NAME = "running"
MARK_EVERY_S = 30.0

SECONDS = Message("{count} s")
MINUTES = Message("{count} minutes")
UNWATCHED = Message(
    "The service stopped without warning. Nothing was watching for up to {span}, from {since}. "
    "Check on anyone who may have needed help then."
)
UNWATCHED_UNSURE = Message(
    "The service stopped without warning. Nothing was watching for {span} from {since}, or "
    "longer, since the clock is not synchronised. Check on anyone who may have needed help then."
)


class Downtime(Feature):
    """The file's time is the last sign of life. It holds nothing, so a full disk can keep it."""

    def __init__(self, services: Services) -> None:
        self._config, self._loop, self._health, *_ = services
        self._path = services.config.state_dir / FILE_NAME

    def start(self) -> None:
        with suppress(OSError):
            self._report(datetime.fromtimestamp(self._path.stat().st_mtime, UTC))
        self._mark()
        self._loop.call_every(MARK_EVERY_S, self._mark)

    def stop(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _mark(self) -> None:
        with suppress(OSError):
            self._path.touch(mode=0o600)
            os.utime(self._path, (self._loop.clock.now().timestamp(),) * 2)

    def _report(self, last_alive: datetime) -> None:
        clock, language = self._loop.clock, self._config.language
        span_s = (clock.now() - last_alive).total_seconds()
        unit, count = (SECONDS, span_s) if span_s < 120 else (MINUTES, span_s / 60)
        self._health.mention(
            UNWATCHED if clock.is_synchronised() and span_s >= 0 else UNWATCHED_UNSURE,
            span=unit.say(language, count=max(0, math.ceil(count))),
            since=f"{last_alive.astimezone(self._config.timezone):%Y-%m-%d %H:%M:%S}",
        )
