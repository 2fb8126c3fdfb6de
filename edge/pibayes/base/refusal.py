"""A command's refusal that keeps both languages on its way to the page."""

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Phrase


class PhrasedError(PibayesError, ValueError):
    def __init__(self, phrase: Phrase) -> None:
        super().__init__(phrase.en)
        self.phrase = phrase


def refusal_fields(error: Exception) -> dict[str, str]:
    chinese = {"error_zh": error.phrase.zh} if isinstance(error, PhrasedError) else {}
    return {"error": str(error)} | chinese
