"""After a crash or a power cut, says for how long nothing was watching."""

import math
import os
from contextlib import suppress
from datetime import UTC, datetime

from pibayes.base.messages import Phrase
from pibayes.service.config import Config
from pibayes.service.health import Health
from pibayes.service.loop import Loop

FILE_NAME = "running"
MARK_EVERY_S = 30.0

SECONDS = Phrase("{count} s", "{count} 秒")
MINUTES = Phrase("{count} minutes", "{count} 分钟")
UNWATCHED = Phrase(
    "The service stopped without warning. Nothing was watching for up to {span}, from {since}. "
    "Check on anyone who may have needed help then.",
    "服务曾意外停止。从 {since} 起，最长约 {span}无人监测。请确认这段时间是否有人需要帮助。",
)
UNWATCHED_UNSURE = Phrase(
    "The service stopped without warning. Nothing was watching for {span} from {since}, or "
    "longer, since the clock is not synchronised. Check on anyone who may have needed help then.",
    "服务曾意外停止。从 {since} 起约 {span}无人监测；设备时钟未同步，实际可能更久。"
    "请确认这段时间是否有人需要帮助。",
)


class Downtime:
    """The file's time is the last sign of life. It holds nothing, so a full disk can keep it."""

    def __init__(self, config: Config, loop: Loop, health: Health) -> None:
        self._config = config
        self._loop = loop
        self._health = health
        self._path = config.state_dir / FILE_NAME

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
