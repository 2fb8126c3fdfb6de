"""Destinations reached through Apprise. Their URLs hold secrets, so none is ever shown."""

import hashlib
import logging
import time
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

from pibayes.alerts.lines import printable
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config.secrets import read_secret_lines
from pibayes.watch.notice import Notice

MAX_DESTINATIONS = 100
MAX_PAUSE_S = 60.0
URLS_CREDENTIAL = "notify-urls"
NTFY_PRIORITIES = {"urgent": "max", "high": "high", "routine": "default", "hushed": "low"}

UNSENT = Message("Check the network and that line's URL.")
REFUSED = Message(
    "The service refused it with error {code}. Check that line's key and the robot's settings."
)


class Destination:
    def __init__(self, name: str, url: str, service: Any, sender: Any) -> None:
        self.name = name
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        """Names it on disk, wherever its line moves."""
        self.is_ntfy: bool = service.service_name == "ntfy"
        self._service = service
        self._sender = sender
        self._next_request_s = 0.0
        # Apprise's own goes by the wall clock, and sleeps an hour if that is set back an hour.
        service.throttle = self._pause

    def deliver(self, notice: Notice) -> Message | None:
        """None if the service took it, and otherwise what to check."""
        title, body = printable(notice.title), notice.body
        try:
            if self._service.service_name in ("WeCom Bot", "DingTalk"):
                return _post_to_robot(self._service, f"{title}\n{body}")
            if self.is_ntfy:
                self._service.priority = NTFY_PRIORITIES[
                    "hushed" if notice.is_hushed else notice.severity
                ]
            # Naming the format makes Apprise escape the text for HTML and Markdown services.
            was_taken = self._sender.notify(
                title=title,
                body=body,
                body_format="text",
                notify_type="failure" if notice.severity == "urgent" else "info",
            )
        except Exception:  # Its words could quote the URL.
            return UNSENT
        return None if was_taken else UNSENT

    def _pause(self, last_io: object = None, wait: float | None = None) -> None:
        time.sleep(min(MAX_PAUSE_S, max(0.0, wait or self._next_request_s - time.monotonic())))
        self._next_request_s = time.monotonic() + self._service.request_rate_per_sec


def _post_to_robot(service: Any, text: str) -> Message | None:
    """These refuse with HTTP 200 and an `errcode`, which Apprise takes for success."""
    import requests

    message: dict[str, Any] = {"msgtype": "text", "text": {"content": text}}
    signature = {}
    if service.service_name == "DingTalk":
        url = service.notify_url.format(token=service.token)
        message["at"] = {"atMobiles": service.targets}
        if service.secret:
            timestamp, quoted_sign = service.get_signature()
            signature = {"timestamp": timestamp, "sign": unquote_plus(quoted_sign)}
    else:
        url = service.api_url
    answer = requests.post(
        url,
        json=message,
        params=signature,
        timeout=service.request_timeout,
        verify=service.verify_certificate,
    )
    answer.raise_for_status()
    code = int(answer.json()["errcode"])
    return REFUSED.filled(code=code) if code else None


def load_destinations(path: Path) -> list[Destination]:
    """One URL a line; blank lines and those that begin with # are skipped."""
    lines = [
        (number, line.strip())
        for number, line in enumerate(read_secret_lines(path, "urls_file"), 1)
        if line.strip() and not line.strip().startswith("#")
    ]
    if not 1 <= len(lines) <= MAX_DESTINATIONS:
        raise PibayesError(
            "{path}: must hold from 1 to {limit} URLs, one a line.",
            path=path,
            limit=MAX_DESTINATIONS,
        )
    try:
        import apprise
    except ModuleNotFoundError as error:
        raise PibayesError(
            '{name} is not installed. In the pibayes folder, run: pip install ".[notify]"',
            name=error.name,
        ) from error
    for library in ("apprise", "urllib3"):  # Both quote URLs when they complain.
        logging.getLogger(library).addHandler(logging.NullHandler())
        logging.getLogger(library).propagate = False

    # With no images, a message names no host but the destination's own.
    asset = apprise.AppriseAsset(app_id="pibayes", app_desc="pibayes", image_url_mask="")
    destinations: dict[str, Destination] = {}
    for number, url in lines:
        service = apprise.Apprise.instantiate(url, asset=asset)
        sender = apprise.Apprise(asset=asset)
        if service is None or not sender.add(service):
            raise PibayesError(
                "{path}, line {number}: is not a URL that Apprise knows. See the examples in "
                "docs/watching.md.",
                path=path,
                number=number,
            )
        name = f"{service.service_name} ({path.name}:{number})"
        destination = Destination(name, url, service, sender)
        destinations.setdefault(destination.key, destination)
    return list(destinations.values())
