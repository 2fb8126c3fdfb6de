"""Errors that a user can mend. Commands print them without a traceback and exit with 2."""


class PibayesError(Exception):
    """Bad input. The message names the file, line or key, the cause and the cure."""


class ModelError(PibayesError, ValueError):
    """A model file that is damaged, inconsistent or too new."""
