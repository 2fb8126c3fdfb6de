"""The report: one HTML file that needs no network and no scripts."""

from pathlib import Path

from pibayes.base.messages import Phrase
from pibayes_trainer.base.progress import track
from pibayes_trainer.validation.study import Study

_KICKER = Phrase("Model report", "模型报告")
_WRITING = Phrase("Writing the report", "正在生成报告")
_FOOTER = Phrase(
    "Made by pibayes from {rows} rows. The figures hold only while new data is like this data.",
    "由 pibayes 根据 {rows} 行数据生成。只有新数据与这些数据相似时，上述数字才成立。",
)


def is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return b'<meta name="generator" content="pibayes">' in file.read(1024)
    except OSError:
        return False


def render_report(study: Study, summary: list[str]) -> str:
    from pibayes_trainer.report import results, stress, tables
    from pibayes_trainer.report.page import fill_page

    language = study.recipe.language
    makers = [*results.section_makers(study), *stress.section_makers(study), tables.section]
    return fill_page(
        language,
        kicker=_KICKER,
        name=study.model.name,
        verdict=study.verdict,
        summary=summary,
        sections=[make(study) for make in track(makers, _WRITING.text(language))],
        footer=_FOOTER.say(language, rows=f"{len(study.dataset):,}"),
    )
