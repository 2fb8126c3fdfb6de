"""Messages for a reader who used no command, and so has no use for its options."""

import re

from pibayes.base.messages import LANGUAGES, GivenWords, Language, Message

_OPTION = re.compile("--[a-z]")
_ASIDE = re.compile(r" ?[(（][^()（）]*--[a-z][^()（）]*[)）]")
_SENTENCE_END = re.compile(r"(?<=\.)(?= )|(?<=。)")


def without_options(message: Message) -> Message:
    """Drops each bracket, or else each sentence, that names one. Users' own text is not read."""
    if type(message) is not Message:
        return message
    values = {
        name: without_options(value) if isinstance(value, Message) else value
        for name, value in message.values.items()
    }
    if not _OPTION.search(message.english):
        return message.filled(**values)

    def say(language: Language) -> str:
        wording = Message(message.english, context=message.context).say(language)
        sentences = _SENTENCE_END.split(_ASIDE.sub("", wording))
        kept = "".join(part for part in sentences if not _OPTION.search(part))
        return Message(kept).say(language, **values) if kept else ""

    return GivenWords({language: say(language) for language in LANGUAGES})
