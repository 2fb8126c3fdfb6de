"""The report: one HTML file that needs no network and no scripts."""

from pathlib import Path
from typing import TYPE_CHECKING

from pibayes.base.messages import Message
from pibayes_trainer.base.options import without_options
from pibayes_trainer.base.progress import track

if TYPE_CHECKING:
    from pibayes_trainer.validation.study import Outcome

_KICKER = Message("Model report")
_DETAILS = Message("In more detail")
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


def render_report(outcome: "Outcome", *, for_command: bool = False) -> str:
    from pibayes_trainer.report import results, stress, tables
    from pibayes_trainer.report.blocks import Points, Section
    from pibayes_trainer.report.page import fill_page

    study = outcome.study
    assert study is not None
    language = study.recipe.language
    lines = outcome.summary if for_command else map(without_options, outcome.summary)
    verdict, counts, next_step, *details = (line.say(language) for line in lines)
    makers = [*results.section_makers(study), *stress.section_makers(study), tables.section]
    sections = [make(study) for make in track(makers, _WRITING.say(language))]
    return fill_page(
        language,
        kicker=_KICKER,
        name=study.model.name,
        verdict=outcome.scores["verdict"],
        summary=[verdict, counts, next_step],
        sections=[Section(_DETAILS.say(language), [Points(details)]), *sections],
        for_command=for_command,
        footer=_FOOTER.say(language, rows=f"{len(study.dataset):,}"),
    )
