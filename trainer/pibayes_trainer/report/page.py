"""Fills in the one HTML page that every report uses."""

from collections.abc import Sequence
from importlib.resources import files

import jinja2

from pibayes.base.messages import Language, Message
from pibayes_trainer.report.blocks import Section


def fill_page(
    language: Language,
    *,
    kicker: Message,
    name: str,
    verdict: str,
    summary: Sequence[str],
    sections: Sequence[Section],
    footer: str,
) -> str:
    folder = files("pibayes_trainer.report")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(folder.joinpath("page.html").read_text("utf-8")).render(
        language=language,
        style=folder.joinpath("style.css").read_text("utf-8"),
        kicker=kicker.say(language),
        name=name,
        verdict=verdict,
        summary=summary,
        sections=sections,
        footer=footer,
    )
