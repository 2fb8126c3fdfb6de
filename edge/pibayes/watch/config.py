"""The watcher's configuration file, as docs/watching.md describes it."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from pibayes.base.messages import LANGUAGES, Language
from pibayes.base.names import locate, read_name
from pibayes.base.toml_table import TomlTable, read_toml
from pibayes.service.config import MqttConfig, load_config
from pibayes.service.config.kiosk import KioskConfig, read_kiosk
from pibayes.service.config.mqtt import read_mqtt

REPEAT_S = 120.0


@dataclass(frozen=True, slots=True)
class WatchConfig:
    device: str | None = None
    """None stands for all."""
    language: Language = "en"
    mqtt: MqttConfig = field(default_factory=MqttConfig)
    urls_file: Path | None = None
    repeat_s: float = REPEAT_S
    path: Path | None = None
    given_state_dir: Path | None = None
    board: KioskConfig | None = None

    @property
    def board_url(self) -> str | None:
        return self.board.link if self.board else None

    @property
    def state_dir(self) -> Path:
        """By default, each set-up has a folder of its own, so none alarms for another's devices."""
        if folder := self.given_state_dir or os.environ.get("STATE_DIRECTORY"):
            return Path(folder)
        # Unlike Path's, this never raises for a user with no home.
        home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
        set_up = repr((str(self.path or self.mqtt.address), self.device)).encode()
        return Path(home, "pibayes-watch", hashlib.sha256(set_up).hexdigest()[:12])


def is_for_a_service(path: Path) -> bool:
    return "sensor" in read_toml(path)


def load_watch_config(path: Path) -> WatchConfig:
    """A service's own configuration will do too."""
    if is_for_a_service(path):
        service = load_config(path)
        return WatchConfig(service.device, service.language, service.mqtt, path=path.resolve())
    keys = ("device", "language", "state_dir", "mqtt", "notify", "board")
    top = TomlTable(read_toml(path), str(path), keys)
    folder = path.absolute().parent
    notify = top.table("notify", ("urls_file", "repeat_s"))
    return WatchConfig(
        device=read_name(top, "device") if "device" in top else None,
        language=top.choice("language", LANGUAGES, "en"),
        mqtt=read_mqtt(top, folder),
        urls_file=locate(notify.text("urls_file"), folder) if "urls_file" in notify else None,
        repeat_s=notify.number("repeat_s", 10, 86_400, REPEAT_S),
        path=path.resolve(),
        board=read_kiosk(top, "board"),
        given_state_dir=locate(top.text("state_dir"), folder) if "state_dir" in top else None,
    )
