"""The watcher's configuration file, as docs/watching.md describes it."""

import hashlib
import os
import unicodedata
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from pibayes.base.messages import LANGUAGES, Language, Message
from pibayes.base.names import NAME, NAME_RULE, locate, read_name
from pibayes.base.toml_table import TomlTable, read_toml
from pibayes.service.config import MqttConfig, load_config, read_timezone
from pibayes.service.config.kiosk import KioskConfig, read_kiosk
from pibayes.service.config.mqtt import read_mqtt
from pibayes.service.config.secrets import find_credential
from pibayes.service.config.sensor import Period, read_period
from pibayes.watch.night import QUIET_HOURS, Night

REPEAT_S = 120.0
HEARTBEAT_S = 60.0
MAX_TIERS = 100
MAX_DEVICES = 1_000
NOTIFY_KEYS = (
    "urls_file",
    "repeat_s",
    "escalate",
    "quiet_hours",
    "heartbeat_url_file",
    "heartbeat_s",
)


class TierConfig(NamedTuple):
    after_s: float
    urls_file: Path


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
    devices: tuple[str, ...] = ()
    """Expected even if never heard."""
    timezone: tzinfo | None = None
    """None stands for this machine's."""
    tiers: tuple[TierConfig, ...] = ()
    """The soonest first."""
    quiet_hours: Period | None = QUIET_HOURS
    heartbeat_url_file: Path | None = None
    heartbeat_s: float = HEARTBEAT_S

    @property
    def night(self) -> Night:
        return Night(self.quiet_hours, self.timezone)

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
        return WatchConfig(
            service.device,
            service.language,
            service.mqtt,
            path=path.resolve(),
            timezone=service.timezone,
        )
    keys = ("device", "devices", "timezone", "language", "state_dir", "mqtt", "notify", "board")
    top = TomlTable(read_toml(path), str(path), keys)
    folder = path.absolute().parent
    notify = top.table("notify", NOTIFY_KEYS)
    return WatchConfig(
        device=read_name(top, "device") if "device" in top else None,
        language=top.choice("language", LANGUAGES, "en"),
        mqtt=read_mqtt(top, folder),
        urls_file=locate(notify.text("urls_file"), folder) if "urls_file" in notify else None,
        repeat_s=notify.number("repeat_s", 10, 86_400, REPEAT_S),
        path=path.resolve(),
        board=read_kiosk(top, "board"),
        given_state_dir=locate(top.text("state_dir"), folder) if "state_dir" in top else None,
        devices=_read_devices(top),
        timezone=read_timezone(top),
        tiers=_read_tiers(notify, folder),
        quiet_hours=_read_quiet_hours(notify),
        heartbeat_url_file=(
            _locate_secret(notify, "heartbeat_url_file", folder)
            if "heartbeat_url_file" in notify
            else None
        ),
        heartbeat_s=notify.number("heartbeat_s", 10, 86_400, HEARTBEAT_S),
    )


def _read_devices(top: TomlTable) -> tuple[str, ...]:
    names = tuple(unicodedata.normalize("NFC", name) for name in top.names("devices", ()))
    if names and "device" in top:
        raise top.error("devices", Message('cannot stand beside "device". Keep one of them.'))
    if len(names) > MAX_DEVICES:
        raise top.error("devices", Message("may have at most {limit} entries.", limit=MAX_DEVICES))
    for name in names:
        if not NAME.fullmatch(name):
            raise top.error(
                "devices", Message("cannot be {name!r}. Use {rule}.", name=name, rule=NAME_RULE)
            )
    return names


def _read_tiers(notify: TomlTable, folder: Path) -> tuple[TierConfig, ...]:
    if not isinstance(notify.value("escalate", []), list):
        problem = Message(
            "needs double brackets. Begin each with the line [[{key}]].", key="notify.escalate"
        )
        raise notify.error("escalate", problem)
    tables = notify.tables("escalate", ("after_s", "urls_file"))
    if len(tables) > MAX_TIERS:
        raise notify.error(
            "escalate", Message("may have at most {limit} entries.", limit=MAX_TIERS)
        )
    tiers = [
        TierConfig(table.number("after_s", 10, 86_400), _locate_secret(table, "urls_file", folder))
        for table in tables
    ]
    return tuple(sorted(tiers, key=lambda tier: tier.after_s))


def _read_quiet_hours(notify: TomlTable) -> Period | None:
    if "quiet_hours" not in notify:
        return QUIET_HOURS
    text = notify.text("quiet_hours", "")
    return read_period(notify, "quiet_hours", text) if text else None


def _locate_secret(table: TomlTable, key: str, folder: Path) -> Path:
    """Under systemd only root may read the file, and a credential of its name is the copy."""
    return find_credential(table.text(key)) or locate(table.text(key), folder)
