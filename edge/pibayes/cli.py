"""The `pibayes` command."""

from collections.abc import Sequence

from pibayes.base.command_line import Command, dispatch
from pibayes.base.messages import Message

COMMANDS = {
    "run": Command("pibayes.commands.run", Message("Run the service.")),
    "reload": Command(
        "pibayes.commands.reload", Message("Take up added, changed and removed sensors.")
    ),
    "scan": Command(
        "pibayes.commands.scan.command", Message("Find sensors, and print a table for each.")
    ),
    "check": Command(
        "pibayes.commands.check.command", Message("Try each part, and say what to fix.")
    ),
    "ack": Command("pibayes.commands.ack", Message("List the open alerts, or acknowledge some.")),
    "mark": Command(
        "pibayes.commands.mark", Message("Mark an alert wrong or right, or report a miss.")
    ),
    "export": Command(
        "pibayes.commands.export", Message("Save the review queue and the drift counts.")
    ),
    "install-model": Command(
        "pibayes.commands.install_model", Message("Swap a model in, or roll back.")
    ),
    "standby": Command(
        "pibayes.commands.standby", Message("Rest a sensor while it is off the wearer.")
    ),
    "pin": Command(
        "pibayes.commands.pin",
        Message("Set or reset the staff PIN of the page, typed or from standard input."),
    ),
    "seed": Command("pibayes.commands.seed", Message("Give the service its lifts' past faults.")),
    "record": Command(
        "pibayes.commands.record", Message("Save a labelled recording for the trainer.")
    ),
    "watch": Command("pibayes.commands.watch", Message("Print alerts as they arrive.")),
    "retire": Command("pibayes.commands.retire", Message("Forget a renamed or removed device.")),
    "report": Command(
        "pibayes.commands.report", Message("Save a month's record, to print or as a spreadsheet.")
    ),
    "forget": Command("pibayes.commands.forget", Message("Delete a wearer's records.")),
    "replay": Command(
        "pibayes.commands.replay", Message("Play recordings through a model at full speed.")
    ),
    "predict": Command("pibayes.commands.predict", Message("Score rows given as JSON Lines.")),
    "demo": Command(
        "pibayes.commands.demo.command", Message("Show the whole path, with no hardware."), "demo"
    ),
}


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch("pibayes", COMMANDS, argv)
