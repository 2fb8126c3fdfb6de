"""The `pibayes-trainer` command."""

from collections.abc import Sequence

from pibayes.base.command_line import Command, dispatch
from pibayes.base.messages import Message
from pibayes_trainer.base import progress

_SUMMARIES = {
    "app": Message("Open the trainer in your browser, with no more commands to type."),
    "train": Message(
        "Train a model from a table, a lift fault log, a folder of recordings or a recipe."
    ),
    "drift": Message("Compare new data, or an export, with what a model trained on."),
    "review": Message("Turn devices' exports into a spreadsheet of cases to confirm."),
    "retrain": Message("Teach a model confirmed cases, or refit it on recent data."),
    "evaluate": Message("Measure a model on data that it has not seen."),
    "predict": Message("Write a table back with a prediction and its reasons beside each row."),
    "rank": Message("Turn a lift fault log into today's repair list, as a spreadsheet."),
    "overview": Message("Sum up a lift fault log on one page for its manager."),
    "convert": Message("Write a lift fault log as the CSV file that `pibayes` reads."),
    "template": Message("Write an empty lift fault log for Excel."),
}
COMMANDS = {
    name: Command(f"pibayes_trainer.commands.{name}", summary, "trainer")
    for name, summary in _SUMMARIES.items()
}


def main(argv: Sequence[str] | None = None) -> int:
    with progress.on_terminal():
        return dispatch("pibayes-trainer", COMMANDS, argv)
