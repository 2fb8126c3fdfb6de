"""Destinations reached through Apprise. Their URLs hold secrets, so none is ever shown."""

import hashlib
import json
import logging
import re
import time
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

from pibayes.alerts.lines import printable
from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.service.config.secrets import read_secret_lines
from pibayes.watch.notice import Notice
from pibayes.watch.reply_topic import ReplyTopic

MAX_DESTINATIONS = 100
MAX_NAME_CHARACTERS = 64
MAX_PAUSE_S = 60.0
WAIT_FOR_LISTENER_S = 2.0
URLS_CREDENTIAL = "notify-urls"
NTFY_PRIORITIES = {"urgent": "max", "high": "high", "routine": "default", "hushed": "low"}
NEVER_RINGS = re.compile(
    r"(json|form|xml|mailto|mqtt|r?syslog|mailgun|sendgrid|ses|smtp2go|sparkpost|o365)s?://", re.I
)
"""Web hooks, e-mail and logs."""
NAMED_URL = re.compile(r"(.*?)([A-Za-z0-9]{1,32}://.*)")
AROUND_A_NAME = ' \t\u3000=:,"\uff1d\uff1a\uff0c'

UNSENT = Message("Check the network and that line's URL.")
REFUSED = Message(
    "The service refused it with error {code}. Check that line's key and the robot's settings."
)


class Destination:
    def __init__(self, name: str, person: str, url: str, service: Any) -> None:
        self.name = name
        self.person = person or name
        """In whose name its buttons answer."""
        self.key = hashlib.sha256(url.encode()).hexdigest()[:16]
        """Names it on disk, wherever its line moves."""
        self.is_ntfy: bool = service.service_name == "ntfy"
        self.always_rings = not (self.is_ntfy or NEVER_RINGS.match(url))
        self.reply_topic = ReplyTopic(service) if self.is_ntfy and service.topics else None
        self._url = url
        self._service = service
        self._next_request_s = 0.0

    def deliver(self, notice: Notice) -> Message | None:
        """None if the service took it, and otherwise what to check."""
        from apprise import Apprise

        title, body = printable(notice.title), notice.body
        if notice.board and not self.is_ntfy:
            body += f"\n{notice.board.target}"
        try:
            if self._service.service_name in ("WeCom Bot", "DingTalk"):
                return _post_to_robot(self._service, f"{title}\n{body}")
            service = self._ntfy_for(notice) if self.is_ntfy else self._service
            # Apprise's own goes by the wall clock, and sleeps an hour if that is set back an hour.
            service.throttle = self._pause
            # Naming the format makes Apprise escape the text for HTML and Markdown services.
            was_taken = Apprise(service, asset=service.asset).notify(
                title=title,
                body=body,
                body_format="text",
                notify_type="failure" if notice.severity == "urgent" else "info",
            )
        except Exception:  # Its words could quote the URL.
            return UNSENT
        return None if was_taken else UNSENT

    def _ntfy_for(self, notice: Notice) -> Any:
        """Apprise takes buttons only when a service is made."""
        actions, topic = [], self.reply_topic
        if notice.replies and topic and topic.works(WAIT_FOR_LISTENER_S):
            actions = [
                {
                    "action": "http",
                    "label": label,
                    "url": topic.url,
                    "method": "POST",
                    "body": token,
                }
                for label, token in notice.replies
            ]
        if notice.board:
            actions.append(
                {"action": "view", "label": notice.board.label, "url": notice.board.target}
            )
        settings = self._service.parse_native_url(self._url) or self._service.parse_url(self._url)
        settings["priority"] = NTFY_PRIORITIES["hushed" if notice.is_hushed else notice.severity]
        if actions:
            settings["actions"] = json.dumps(actions)
        return type(self._service)(**settings, asset=self._service.asset)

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
    """One URL a line, perhaps after a name. Blank lines and those that begin with # are skipped."""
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
    for number, line in lines:
        person, url = found.groups() if (found := NAMED_URL.fullmatch(line)) else ("", line)
        person = printable(person.strip(AROUND_A_NAME))
        if len(person) > MAX_NAME_CHARACTERS:
            raise PibayesError(
                "{path}, line {number}: the name before the URL is longer than {limit} characters.",
                path=path,
                number=number,
                limit=MAX_NAME_CHARACTERS,
            )
        service = apprise.Apprise.instantiate(url, asset=asset)
        if service is None:
            raise PibayesError(
                "{path}, line {number}: is not a URL that Apprise knows. See the examples in "
                "docs/watching.md.",
                path=path,
                number=number,
            )
        name = f"{service.service_name} ({path.name}:{number})"
        destination = Destination(name, person, url, service)
        destinations.setdefault(destination.key, destination)
    return list(destinations.values())
