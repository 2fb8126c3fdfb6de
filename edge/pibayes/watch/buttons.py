"""The tokens in a notice's buttons. Each is for one alert, destination and action, and one use."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from pibayes.base.messages import Language, Message
from pibayes.watch.notice import Link, Notice
from pibayes.watch.phones import Destination
from pibayes.watch.store import WatchStore

LABELS = {"going": Message("I'm going"), "arrived": Message("I'm with them")}
OPEN_BOARD = Message("Open the board")


class Button(NamedTuple):
    alert_id: str
    destination_key: str
    action: str


class Buttons:
    def __init__(self, store: WatchStore, language: Language, board_url: str | None) -> None:
        self._store = store
        self._language = language
        self._board = Link(OPEN_BOARD.say(language), board_url) if board_url else None
        self._buttons = {token: Button(*kept) for token, kept in store.read("buttons").items()}
        self._tokens = {button: token for token, button in self._buttons.items()}

    def add_to(self, notice: Notice, destination: Destination) -> Notice:
        """Reminders share a token until it is used, so it does not matter which one is tapped."""
        replies = []
        if notice.alert_id and destination.reply_topic:
            for action in notice.buttons:
                token = self._token(Button(notice.alert_id, destination.key, action))
                replies.append(Link(LABELS[action].say(self._language), token))
            self._store.save()
        calls_for_someone = notice.buttons or notice.severity != "routine"
        return notice._replace(
            replies=tuple(replies), board=self._board if calls_for_someone else None
        )

    def is_live(self, token: str) -> bool:
        """Any thread may ask."""
        return token in self._buttons

    def use(self, token: str, destination: Destination) -> Button | None:
        button = self._buttons.get(token)
        if button is None or button.destination_key != destination.key:
            return None
        self._drop(token)
        return button

    def keep_only(self, is_open: Callable[[str], object]) -> None:
        for button, token in list(self._tokens.items()):
            if not is_open(button.alert_id):
                self._drop(token)

    def _token(self, button: Button) -> str:
        if button not in self._tokens:
            self._tokens[button] = token = secrets.token_hex(16)
            self._buttons[token] = button
            self._store.keep("buttons", token, button)
        return self._tokens[button]

    def _drop(self, token: str) -> None:
        del self._tokens[self._buttons.pop(token)]
        self._store.forget("buttons", token)
