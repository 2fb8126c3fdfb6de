"""Errors that a user can mend. Commands print them without a traceback and exit with 2."""

from pibayes.base.messages import Message


class PibayesError(ValueError):
    """Bad input. The message names the file, line or key, the cause and the cure.

    It takes a Message, or English and values as a Message does. `str` gives the English.
    """

    def __init__(self, message: Message | str, /, **values: object) -> None:
        message = Message(message) if isinstance(message, str) else message
        self.message = message.filled(**values) if values else message
        super().__init__(self.message.say("en"))


class ModelError(PibayesError):
    """A model file that is damaged, inconsistent or too new."""
