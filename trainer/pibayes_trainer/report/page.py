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
    sections: Sequence[Section],
    footer: str,
    verdict: str = "",
    summary: Sequence[str] = (),
    dates: str = "",
    tiles: Sequence[tuple[str, str]] = (),
    for_command: bool = False,
) -> str:
    """A page opens with a verdict and summary or, to fit one sheet, with dates and tiles."""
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
        dates=dates,
        tiles=tiles,
        for_command=for_command,
    )
