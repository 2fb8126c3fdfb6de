"""The ntfy topic to which one destination's buttons post, and the thread that listens to it."""

import hashlib
import json
import secrets
import threading
import time
from collections.abc import Callable
from typing import Any

from pibayes.base.messages import Message

TOPIC_PREFIX = "pibayes-reply-"
MAX_LINE_BYTES = 1_000
TIMEOUTS_S = (5.0, 90.0)
"""To connect, and to hear anything: ntfy sends a keepalive every 45 s."""
MAX_RETRY_S = 15.0
# Each try counts against the allowance that the alerts themselves need.
RETRY_REFUSED_S = 3_600.0
PROBE_AGAIN_S = 6 * 3_600.0
OVERLAP_S = 60

NO_BUTTONS = Message("Notices to {name} have no buttons, so answer at the device. {cure}")
UNREACHABLE = Message("The ntfy server cannot be reached, or passes no replies on.")
UNREADABLE = Message(
    "The ntfy server will not let this account read replies (error {code}). "
    "Give it read access to {topics}."
)
UNWRITABLE = Message(
    "The ntfy server will not take a reply without a login (error {code}). "
    "Give everyone write access to {topics}."
)


class ReplyTopic:
    """A button holds no login, since all who get the notice can read it."""

    def __init__(self, service: Any) -> None:
        """`service` is Apprise's, for an ntfy URL."""
        server = service.cloud_notify_url
        if service.mode == "private":
            port = f":{service.port}" if service.port else ""
            server = f"{'https' if service.secure else 'http'}://{service.host}{port}"
        # As hard to guess as the destination's topic, which it does not give away.
        digest = hashlib.sha256(" ".join(sorted(service.topics)).encode()).hexdigest()
        self.url = f"{server}/{TOPIC_PREFIX}{digest[:24]}"
        self.failure: Message | None = None
        """Why the latest try failed."""
        self._service = service
        self._is_listening = False
        self._since: int | str = "all"
        """Hearing a reply again is harmless, so a restart asks for all that the server kept."""
        self._probe_due_s = float("-inf")
        self._try_now, self._has_tried = threading.Event(), threading.Event()

    def start(self, hear: Callable[[str, float], None]) -> None:
        """`hear` gets each short reply and its age in seconds, on the listener's thread."""
        threading.Thread(target=self._keep_listening, args=[hear], daemon=True).start()

    def works(self, wait_s: float) -> bool:
        """Whether a reply is known to get through. If not, try again now; never on the loop."""
        self._has_tried.clear()
        if not self._is_listening:
            self._try_now.set()
            self._has_tried.wait(wait_s)
        return self._is_listening

    def _keep_listening(self, hear: Callable[[str, float], None]) -> None:
        delay_s = 1.0
        while True:
            began_s = time.monotonic()
            try:
                failure = self._listen(hear)
            except Exception:  # Its words could quote the URL.
                failure = UNREACHABLE
            self._is_listening, self.failure = False, failure
            self._try_now.clear()
            self._has_tried.set()
            has_lasted = time.monotonic() - began_s > MAX_RETRY_S
            delay_s = 1.0 if has_lasted else min(2 * delay_s, MAX_RETRY_S)
            self._try_now.wait(delay_s if failure == UNREACHABLE else RETRY_REFUSED_S)

    def _listen(self, hear: Callable[[str, float], None]) -> Message:
        import requests

        service, probe, opened = self._service, secrets.token_urlsafe(), 0
        has_token = service.auth == "token"
        with requests.get(
            f"{self.url}/json",
            params={"since": self._since},
            headers={"Authorization": f"Bearer {service.token}"} if has_token else {},
            auth=None if has_token else service.request_auth,
            verify=service.verify_certificate,
            timeout=TIMEOUTS_S,
            stream=True,
        ) as stream:
            if not stream.ok:
                return _explain(stream.status_code, UNREADABLE)
            for line in stream.iter_lines(8_192):
                if not 0 < len(line) <= MAX_LINE_BYTES:
                    continue
                event = json.loads(line)
                if event["event"] == "open":
                    opened = event["time"]
                    if time.monotonic() < self._probe_due_s:
                        self._confirm()
                    elif failure := self._post_as_a_phone(probe):
                        return failure
                elif event["event"] == "keepalive":  # By now all that was kept has come.
                    self._since = event["time"] - OVERLAP_S
                    if not self._is_listening:
                        break
                elif event.get("message") == probe:
                    self._confirm()
                elif event["event"] == "message":
                    # Both times are the server's, so this machine's clock may be wrong.
                    hear(event.get("message", ""), opened - event["time"])
        return UNREACHABLE

    def _post_as_a_phone(self, text: str) -> Message | None:
        import requests

        answer = requests.post(
            self.url,
            data=text,
            headers={"Cache": "no", "Firebase": "no"},
            verify=self._service.verify_certificate,
            timeout=TIMEOUTS_S[0],
        )
        return None if answer.ok else _explain(answer.status_code, UNWRITABLE)

    def _confirm(self) -> None:
        if time.monotonic() >= self._probe_due_s:
            self._probe_due_s = time.monotonic() + PROBE_AGAIN_S
        self._is_listening, self.failure = True, None
        self._has_tried.set()


def _explain(status: int, refusal: Message) -> Message:
    if status in (401, 403):
        return refusal.filled(code=status, topics=f"{TOPIC_PREFIX}*")
    return UNREACHABLE
