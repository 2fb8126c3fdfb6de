"""The `pibayes` command."""

from collections.abc import Sequence

from pibayes.base.command_line import Command, dispatch

COMMANDS = {
    "run": Command("pibayes.commands.run", "Run the service."),
    "check": Command("pibayes.commands.check.command", "Try each part, and say what to fix."),
    "ack": Command("pibayes.commands.ack", "List the open alerts, or acknowledge some."),
    "mark": Command("pibayes.commands.mark", "Mark an alert wrong or right, or report a miss."),
    "export": Command("pibayes.commands.export", "Save the review queue and the drift counts."),
    "install-model": Command("pibayes.commands.install_model", "Swap a model in, or roll back."),
    "standby": Command("pibayes.commands.standby", "Rest a sensor while it is off the wearer."),
    "pin": Command("pibayes.commands.pin", "Set or reset the staff PIN of the page."),
    "seed": Command("pibayes.commands.seed", "Give the service its lifts' past faults."),
    "record": Command("pibayes.commands.record", "Save a labelled recording for the trainer."),
    "watch": Command("pibayes.commands.watch", "Print alerts as they arrive."),
    "retire": Command("pibayes.commands.retire", "Forget a renamed or removed device."),
    "replay": Command("pibayes.commands.replay", "Play recordings through a model at full speed."),
    "predict": Command("pibayes.commands.predict", "Score rows given as JSON Lines."),
    "demo": Command(
        "pibayes.commands.demo.command", "Show the whole path, with no hardware.", "demo"
    ),
}


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch("pibayes", COMMANDS, argv)
