"""The `outages` kind: lift faults."""

from collections.abc import Iterator, Mapping
from typing import Any

from pibayes.base.kind import Kind, Row, Site, Wording
from pibayes.base.messages import Message
from pibayes.base.readings import Readings
from pibayes.base.toml_table import TomlTable
from pibayes.kinds.outages.events import FaultEventParser, as_readings, read_outage_log
from pibayes.kinds.outages.extractor import FEATURES, OutageExtractor
from pibayes.kinds.outages.reasons import explain
from pibayes.kinds.outages.repair_order import ONLY_LIFT_IMPORTANCE
from pibayes.kinds.outages.times import read_time
from pibayes.model.values import read_category

MAX_IMPORTANCE = 100
_LOG_BATCH_ROWS = 1000
_HEADLINE = Message("Lift fault")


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
    only_lifts = table.names("only_lifts", ())
    usual = {read_category(unit) or "": ONLY_LIFT_IMPORTANCE for unit in only_lifts}
    return {
        "urgent_symptoms": table.names("urgent_symptoms", ()),
        "importance": usual | importance,
        "only_lifts": only_lifts,
    }


def _site_settings(trained: Mapping[str, Any], site: Mapping[str, Any]) -> dict[str, Any]:
    symptoms = [*trained.get("urgent_symptoms", []), *site.get("urgent_symptoms", ())]
    zone = {"timezone": site["timezone"]} if "timezone" in site else {}
    return {"urgent_symptoms": symptoms, "only_lifts": site.get("only_lifts", ()), **zone}


def _read_file(path: str, reader: OutageExtractor) -> Iterator[Readings]:
    rows = read_outage_log(path, reader.zone, reader.safety)
    for start in range(0, len(rows), _LOG_BATCH_ROWS):
        yield as_readings(rows[start : start + _LOG_BATCH_ROWS], origin="log")


def _word(row: Row, reader: OutageExtractor) -> Wording:
    headline = Message(
        "{kind}, {unit}, “{symptom}”",
        kind=_HEADLINE,
        unit=row.stamp["unit"] or Message("unit unknown"),
        symptom=" ".join((row.features["symptom"] or "").split()) or Message("no symptom given"),
    )
    at = read_time(row.stamp["reported"], reader.zone)
    return Wording(headline, Message("Reported {at:%Y-%m-%d %H:%M}.", at=at) if at else None)


KIND = Kind(
    make_extractor=OutageExtractor,
    columns=(),
    features=FEATURES,
    severity="high",
    headline=_HEADLINE,
    alerts_on_every_row=True,
    word=_word,
    explain=explain,
    make_parser=lambda form, columns, reader: FaultEventParser(form, columns, reader.safety),
    read_file=_read_file,
    site=Site(
        _read_site,
        Message(
            '"only_lifts", "urgent_symptoms" and "importance" are for lift models. Remove them.'
        ),
    ),
    site_settings=_site_settings,
    only_model=Message("a lift model must be its sensor's only one, as a fault is one alert."),
    alert_prefix="lift",
    has_repairs=True,
    has_dated_events=True,
)
