"""The page's process, as `PageProcess` starts it."""

import json
import logging
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo

from pibayes.base.terminal import guard_streams
from pibayes.service.config import Config
from pibayes.service.config.kiosk import KioskConfig

THREADS = 12
MAX_CONNECTIONS = 100
MAX_HEADER_BYTES = 32_768
IDLE_CONNECTION_S = 15
_NEVER_ON_DISK_BYTES = 1 << 30


def main(settings_json: str) -> int:
    guard_streams()
    _give_way_to_the_service()
    threading.Thread(target=_end_with_the_service, daemon=True).start()
    settings = json.loads(settings_json)
    kiosk = KioskConfig(
        **{key: settings[key] for key in ("host", "port", "visitors_on_network", "keep_showing")}
    )
    config = Config(
        Path(), settings["device"], Path(settings["state_dir"]), (), kiosk=kiosk,
        language=settings["language"],
        timezone=settings["timezone"] and ZoneInfo(settings["timezone"]),
    )  # fmt: skip
    try:
        from waitress.server import create_server

        from pibayes.page.app import MAX_BODY_BYTES, make_app
    except ModuleNotFoundError as error:
        print("missing", error.name, flush=True)
        return 2
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = make_app(config, kiosk, is_site=settings["is_site"])
    try:
        server = create_server(
            app, listen=kiosk.address, threads=THREADS, ident="pibayes",
            connection_limit=MAX_CONNECTIONS, channel_timeout=IDLE_CONNECTION_S, cleanup_interval=5,
            max_request_header_size=MAX_HEADER_BYTES, max_request_body_size=8 * MAX_BODY_BYTES,
            outbuf_overflow=_NEVER_ON_DISK_BYTES, clear_untrusted_proxy_headers=False,
        )  # fmt: skip
    except OSError as error:
        print("address", error.errno or 0, flush=True)
        return 2
    print("ready", flush=True)
    server.run()
    return 0


def _give_way_to_the_service() -> None:
    """Last for the processor, and first to be ended when memory runs out."""
    with suppress(OSError):
        os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_bytes(b"500")


def _end_with_the_service() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
