"""Errors that a user can mend. Commands print them without a traceback and exit with 2."""

import errno
import re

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


_OS_CAUSES = {
    errno.ENOENT: Message("No such file or directory"),
    errno.EACCES: Message("Permission denied"),
    errno.EISDIR: Message("Is a directory"),
    errno.ENOTDIR: Message("Not a directory"),
    errno.EEXIST: Message("File exists"),
    errno.ENOSPC: Message("No space left on device"),
    errno.EROFS: Message("Read-only file system"),
    errno.EIO: Message("Input/output error"),
    errno.EADDRINUSE: Message("Address already in use"),
    errno.EADDRNOTAVAIL: Message("Cannot assign requested address"),
}
_PLACE = re.compile(r"(?s)(.*?)(?: \(at|:) line (\d+),? column (\d+)(?:\)| \(char \d+\))")


def os_cause(error: OSError) -> Message | str:
    """The system's words, which Python gives only in English."""
    return _OS_CAUSES.get(error.errno or 0) or error.strerror or str(error)


def syntax_cause(error: Exception) -> Message | str:
    """The JSON and TOML parsers speak only English, but the place can be said in any language."""
    if not (found := _PLACE.fullmatch(str(error))):
        return str(error)
    cause, line, column = found.groups()
    return Message(
        "a mistake at line {line}, column {column} ({cause})", line=line, column=column, cause=cause
    )
