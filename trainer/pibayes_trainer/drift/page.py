"""The comparison for people: lines for the terminal, and one HTML page."""

from collections.abc import Sequence

from scipy import stats

from pibayes.base.messages import LANGUAGES, GivenWords, Language, Message, clauses
from pibayes.drift.profile import MIN_OWN_ROWS, MIN_ROWS, Comparison, Counts
from pibayes.drift.statistics import Difference
from pibayes.drift.words import describe, key_title, range_title, shares
from pibayes_trainer.drift.samples import Sample
from pibayes_trainer.report.blocks import Bar, Bars, Block, Cell, Grid, Section, headings
from pibayes_trainer.report.page import fill_page

_MAX_BARS = 8
_MAX_PARTS = 8

_KICKER = Message("Drift report")
_DRIFTED = Message("Drifted: {names}.")
_STEADY = Message("No drift: nothing is past its limit.")
_EARLIER = Message("No drift in the figures below, but some people or periods were past a limit.")
_TOO_FEW = Message(
    "Too few rows to tell: it takes {rows} or more, and in a lift log {own_rows} before.",
    rows=MIN_ROWS,
    own_rows=MIN_OWN_ROWS,
)
_HEAD = Message("Feature|Rows|Distance|Limit|Test|p|Result")
_RESULTS = Message("steady|usual here|drifted")
_SERIES = Message("In training|Now")
_OWN_SERIES = Message("Here, earlier|Now")
_YES_NO = Message("no alert|alert")
_LINE = Message("  {0}: rows {1}, distance {2}, limit {3}, {4}, p {5}: {6}")
_PARTS = Message("People or periods past a limit: {count} of {total}.")
_FOOTER = Message(
    "Distance runs from 0 (alike) to 1 (nothing in common). With many rows even a harmless "
    "difference has a tiny p, so drift takes both: p under 0.01, and a distance past the limit."
)


def p_value(difference: Difference) -> float:
    if difference.freedom is None:
        return float(stats.kstwobign.sf(difference.statistic))
    return float(stats.chi2.sf(difference.statistic, max(1, difference.freedom)))


def summarise(samples: Sequence[Sample]) -> list[Message]:
    def lines(language: Language) -> list[str]:
        found = [_verdict(samples, language)[1]]
        for sample in samples:
            found.append(sample.title.say(language))
            found += [_LINE.say(language).format(*_cells(c, language)) for c in _ranked(sample)]
            found += [f"  {describe(c, language)}" for c in _ranked(sample) if c.has_drifted]
            found += [f"  {line}" for line in _part_lines(sample, language)]
        return found

    every = zip(*map(lines, LANGUAGES), strict=True)
    return [GivenWords(dict(zip(LANGUAGES, line, strict=True))) for line in every]


def render_page(name: str, samples: Sequence[Sample], language: Language) -> str:
    tone, verdict = _verdict(samples, language)
    changes = [describe(c, language) for s in samples for c in _ranked(s) if c.has_drifted]
    return fill_page(
        language,
        kicker=_KICKER,
        name=name,
        verdict=tone,
        summary=[
            verdict,
            *changes,
            *(notice.say(language) for s in samples for notice in s.notices),
        ],
        sections=[_section(sample, language) for sample in samples],
        footer=_FOOTER.say(language),
    )


def _verdict(samples: Sequence[Sample], language: Language) -> tuple[str, str]:
    found = [comparison for sample in samples for comparison in _ranked(sample)]
    if names := dict.fromkeys(c.watched.title.say(language) for c in found if c.has_drifted):
        return "", _DRIFTED.say(language, names=clauses(names))
    if any(drifted for sample in samples for _, drifted in sample.parts):
        return "weak", _EARLIER.say(language)
    return ("useful", _STEADY.say(language)) if found else ("weak", _TOO_FEW.say(language))


def _ranked(sample: Sample) -> list[Comparison]:
    return sorted(sample.comparisons, key=lambda c: c.watched.limit - c.difference.distance)


def _cells(comparison: Comparison, language: Language) -> list[str]:
    watched, _, now, difference, _ = comparison
    p = p_value(difference)
    chi_square = f"χ²({difference.freedom})={difference.statistic:.1f}"
    return [
        watched.title.say(language),
        f"{sum(now.values()):,.0f}",
        f"{difference.distance:.2f}",
        f"{watched.limit:.2f}",
        "KS" if difference.freedom is None else chi_square,
        "<0.0001" if p < 1e-4 else f"{p:.2g}",
        headings(_RESULTS, language)[comparison.is_past_limit + comparison.has_drifted],
    ]


def _part_lines(sample: Sample, language: Language) -> list[str]:
    if not sample.parts:
        return []
    lines = [f"{name} · {describe(found[0], language)}" for name, found in sample.parts if found]
    half = _MAX_PARTS // 2
    shown = [*lines[:half], "…", *lines[-half:]] if len(lines) > _MAX_PARTS else lines
    return [_PARTS.say(language, count=len(lines), total=len(sample.parts)), *shown]


def _section(sample: Sample, language: Language) -> Section:
    if not (ranked := _ranked(sample)):
        return Section(sample.title.say(language), [_TOO_FEW.say(language)])
    rows = [
        [Cell(text, tone="wrong" if c.has_drifted else "") for text in _cells(c, language)]
        for c in ranked
    ]
    blocks: list[Block] = [Grid(headings(_HEAD, language), rows), *_part_lines(sample, language)]
    return Section(sample.title.say(language), [*blocks, *(_plot(c, language) for c in ranked)])


def _plot(comparison: Comparison, language: Language) -> Bars:
    watched, was, now = comparison.watched, shares(comparison.was), shares(comparison.now)
    if watched.edges:
        step = -(-len(watched.bins) // (_MAX_BARS + 1))
        spans = [
            range(i, min(i + step, len(watched.bins))) for i in range(0, len(watched.bins), step)
        ]
        groups = [
            (range_title(watched, span[0], span[-1], language), [str(i) for i in span])
            for span in spans
        ]
    elif watched.type == "alerts":
        groups = list(zip(headings(_YES_NO, language), (["no"], ["yes"]), strict=True))
    else:
        keys = sorted({*was, *now}, key=lambda k: (-max(was.get(k, 0), now.get(k, 0)), k))
        groups = [(key_title(k, language), [k]) for k in keys[:_MAX_BARS] if was.get(k) or k in now]
    pairs = [(title, (_total(was, keys), _total(now, keys))) for title, keys in groups]
    most = max(max(pair) for _, pair in pairs) or 1
    cells = _cells(comparison, language)
    return Bars(
        [(title, [Bar(share / most, f"{share:.0%}") for share in pair]) for title, pair in pairs],
        headings(_OWN_SERIES if watched.reference is None else _SERIES, language),
        cells[0],
        cells[-1],
    )


def _total(counts: Counts, keys: Sequence[str]) -> float:
    return sum(counts.get(key, 0) for key in keys)
