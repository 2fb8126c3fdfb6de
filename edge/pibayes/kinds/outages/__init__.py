"""The `outages` kind."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pibayes.base.kind import Site
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.base.toml_table import TomlTable
from pibayes.kinds.outages import extractor
from pibayes.kinds.outages.events import FaultEventParser, as_readings, read_outage_log
from pibayes.model.values import read_category

MAX_IMPORTANCE = 100
_LOG_BATCH_ROWS = 1000


def _read_site(table: TomlTable) -> dict[str, Any]:
    """`importance` is by a unit's name as `read_category` gives it."""
    given = table.value("importance", {})
    if not isinstance(given, dict):
        raise table.error(
            "importance", Message('must name units, as in importance = { "Lift 1" = 1 }.')
        )
    units = table.table("importance", list(given))
    importance = {
        read_category(unit) or "": units.number(unit, -MAX_IMPORTANCE, MAX_IMPORTANCE)
        for unit in given
    }
    if len(importance) < len(given):
        raise table.error("importance", Message("names a unit twice. Give each once."))
    return {"urgent_symptoms": table.names("urgent_symptoms", ()), "importance": importance}


def _site_settings(trained: Mapping[str, Any], site: Mapping[str, Any]) -> dict[str, Any]:
    symptoms = [*trained.get("urgent_symptoms", []), *site.get("urgent_symptoms", ())]
    zone = {"timezone": site["timezone"]} if "timezone" in site else {}
    return {"urgent_symptoms": symptoms, **zone}


def _read_file(path: str, reader: extractor.OutageExtractor) -> Iterator[Readings]:
    rows = read_outage_log(path, reader.zone, reader.safety)
    for start in range(0, len(rows), _LOG_BATCH_ROWS):
        yield as_readings(rows[start : start + _LOG_BATCH_ROWS])


KIND = replace(
    extractor.KIND,
    make_parser=lambda form, columns, reader: FaultEventParser(form, columns, reader.safety),
    read_file=_read_file,
    site=Site(
        _read_site,
        Message('"urgent_symptoms" and "importance" are for lift models. Remove them.'),
    ),
    site_settings=_site_settings,
    only_model=Message("a lift model must be its sensor's only one, as a fault is one alert."),
    alert_prefix="lift",
    has_dated_events=True,
)
