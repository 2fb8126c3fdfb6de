"""The report: one HTML file that needs no network and no scripts."""

from pathlib import Path
from typing import TYPE_CHECKING

from pibayes.base.messages import Message
from pibayes_trainer.base.progress import track

if TYPE_CHECKING:
    from pibayes_trainer.validation.study import Study

_KICKER = Message("Model report")
_WRITING = Message("Writing the report")
_FOOTER = Message(
    "Made by pibayes from {rows} rows. The figures hold only while new data is like this data."
)


def is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b'<meta name="generator" content="pibayes">' in file.read(1024)
    except OSError:
        return False


def render_report(study: "Study", summary: list[Message]) -> str:
    from pibayes_trainer.report import results, stress, tables
    from pibayes_trainer.report.page import fill_page

    language = study.recipe.language
    makers = [*results.section_makers(study), *stress.section_makers(study), tables.section]
    return fill_page(
        language,
        kicker=_KICKER,
        name=study.model.name,
        verdict=study.verdict,
        summary=[line.say(language) for line in summary],
        sections=[make(study) for make in track(makers, _WRITING.say(language))],
        footer=_FOOTER.say(language, rows=f"{len(study.dataset):,}"),
    )
