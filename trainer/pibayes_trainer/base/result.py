"""What every job returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pibayes.base.messages import Language, Message


@dataclass(frozen=True)
class Result:
    language: Language
    """That of the files written."""
    summary: Sequence[Message]
    notices: Sequence[Message] = ()
    """Asides, such as how a file was read."""
    written: Path | None = None
    scores: Mapping[str, Any] = field(default_factory=dict)
    refusal: Message | None = None
    """Why nothing was written, when the summary is still worth reading."""
