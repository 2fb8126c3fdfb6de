"""Whether alerts reach anybody. Under MQTT 5 the broker says when a message had no subscriber."""

from pibayes.base.messages import Message
from pibayes.service.health import Health

NO_SUBSCRIBERS = 16

NOBODY = Message(
    "Alerts reach nobody: there is no buzzer, and no subscriber is known. Start pibayes watch, or "
    "fit a buzzer. If a subscriber is running, pibayes check --test-alert will find it."
)
SOMEBODY = Message("Alerts now reach a subscriber.")


class Audience:
    """The last alert is the real test. Between alerts, a listener to `health` stands in."""

    def __init__(self, health: Health, *, has_buzzer: bool) -> None:
        self.is_empty = False
        self._health = health
        self._has_buzzer = has_buzzer
        self._was_heard: dict[str, bool] = {}

    def note(self, name: str, *, was_heard: bool) -> None:
        """`name` is one of the device's topics, to which the broker has just accepted a message."""
        heard = self._was_heard
        if name == "health" and was_heard != heard.get("health"):
            heard["alert"] = was_heard
            heard["shown"] = was_heard and heard.get("shown", False)
        heard[name] = was_heard
        if "alert" in heard:
            # Home Assistant takes its alerts from `shown`.
            self.is_empty = not (self._has_buzzer or heard["alert"] or heard.get("shown"))
            if self.is_empty:
                self._health.set("audience", NOBODY)
            else:
                self._health.clear("audience", SOMEBODY)
