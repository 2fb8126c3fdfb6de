"""The `jsonl` format: one JSON object a line, in UTF-8."""

from collections.abc import Mapping

from pibayes.base.strict_json import parse_json
from pibayes.wire.base import WireSettings
from pibayes.wire.named_lines import NamedLineParser
from pibayes.wire.notices import WORDS


class JsonLinesParser(NamedLineParser):
    def __init__(self, settings: WireSettings) -> None:
        super().__init__(settings, counts_time="t" not in settings.columns)

    def _read_line(self, line: bytes) -> Mapping[str, object]:
        values = parse_json(line.decode("utf-8-sig"), allow_nan=True)
        if not isinstance(values, dict):
            raise ValueError("the line is not an object")
        # As in a CSV header, case counts only where it tells names apart.
        folded = {key.lower(): value for key, value in values.items()}
        return {
            name: values.get(name, folded[name.lower()])
            for name in (*self._numbers, *self._texts, *WORDS)
            if name.lower() in folded
        }


make_parser = JsonLinesParser
