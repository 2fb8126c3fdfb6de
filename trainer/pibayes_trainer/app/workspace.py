"""What the frame lends to each job's routes."""

from dataclasses import dataclass
from typing import Any, cast

from flask import abort, current_app, request

from pibayes.base.messages import LANGUAGES, Language
from pibayes_trainer.app.files import Files
from pibayes_trainer.app.settings import Settings
from pibayes_trainer.app.tasks import Tasks


@dataclass(frozen=True)
class Workspace:
    files: Files
    tasks: Tasks
    settings: Settings


def current() -> Workspace:
    return cast(Workspace, current_app.config["WORKSPACE"])


def asked() -> dict[str, Any]:
    body = request.get_json()
    return body if isinstance(body, dict) else abort(400)


def language() -> Language:
    """That of the page which is asking, for the files that it will be given."""
    return request.accept_languages.best_match(LANGUAGES) or "en"
