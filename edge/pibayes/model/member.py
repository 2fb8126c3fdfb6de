"""One naive Bayes model: priors and terms, and the sum that scores one row."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from math import exp, isclose
from typing import Any

from pibayes.base.messages import Message
from pibayes.model.document import Node
from pibayes.model.inputs import Input
from pibayes.model.tables import safe_log
from pibayes.model.terms import (
    MAX_WEIGHT,
    BinnedTerm,
    CategoricalTerm,
    GaussianTerm,
    Term,
    read_terms,
)

_MAX_OFFSET = 1e6
_MAX_EXPONENT = 700.0
_TAME = 1e40
"""Between numbers smaller than this, no squared distance reaches its cap."""


class _LogOdds:
    """The log odds of one class against the first, with each table laid out for one look-up.

    A cell that is absent, unknown or spelt another way goes round by its term's own rules.
    """

    def __init__(self, terms: Sequence[Term], rival: int, start: float) -> None:
        self._rival, self._start = rival, start
        self._bins: list[tuple[str, list[float], list[float], Term]] = []
        self._categories: list[tuple[str, dict[str, float], Term]] = []
        self._bells = [term for term in terms if isinstance(term, GaussianTerm)]
        for term in terms:
            if isinstance(term, BinnedTerm):
                edges, odds = term.lookup()
                self._bins.append((term.input.name, edges, [row[rival] for row in odds], term))
            elif isinstance(term, CategoricalTerm):
                known = {text: term.evidence(text)[rival] for text in term.spellings.values()}
                self._categories.append((term.input.name, known, term))

    def of(self, row: Mapping[str, Any]) -> float:
        total = self._start
        for name, edges, odds, term in self._bins:
            try:
                total += odds[bisect_right(edges, row[name])]
            except (KeyError, TypeError):
                total += term.evidence(row.get(name))[self._rival]
        for name, known, term in self._categories:
            try:
                total += known[row[name]]
            except (KeyError, TypeError):
                total += term.evidence(row.get(name))[self._rival]
        for bell in self._bells:
            value = row.get(bell.input.name)
            if type(value) is float and abs(value) < _TAME:
                total += bell.log_odds(value, self._rival)
            else:
                total += bell.evidence(value)[self._rival]
        return total


class Member:
    def __init__(self, node: Node, inputs: Mapping[str, Input], classes: Sequence[str]) -> None:
        self._classes, class_count = classes, len(classes)
        node.allow("counts", "priors", "calibration", "features")
        node["counts"].numbers(class_count, low=0)
        self.priors = node["priors"].numbers(class_count, low=0)
        if not isclose(sum(self.priors), 1, rel_tol=1e-6):
            node["priors"].fail(
                Message("must add up to 1, not {total:.6g}", total=sum(self.priors))
            )
        calibration = node.get("calibration", {})
        calibration.allow("scale", "offsets")
        scale = calibration.get("scale", 1).number(0, MAX_WEIGHT)
        offsets = calibration.get("offsets", [0] * class_count).items(class_count)
        starts = [
            safe_log(prior) + offset.number(-_MAX_OFFSET, _MAX_OFFSET)
            for prior, offset in zip(self.priors, offsets, strict=True)
        ]
        self.start_log_odds = [start - starts[0] for start in starts[1:]]
        self.terms = [
            term
            for feature in node["features"].items()
            for term in read_terms(feature, inputs, scale, class_count)
        ]
        quick = [term for term in self.terms if _is_quick(term)]
        self._others = [term for term in self.terms if not _is_quick(term)]
        self._log_odds = [_LogOdds(quick, *pair) for pair in enumerate(self.start_log_odds)]

    def probabilities(self, row: Mapping[str, Any]) -> dict[str, float]:
        if len(self._classes) == 2 and not self._others:  # The usual case needs no lists.
            first, second = self._classes
            total = self._log_odds[0].of(row)
            # This way round, NaN passes the cap and reaches the breaker.
            odds = exp(_MAX_EXPONENT if total > _MAX_EXPONENT else total)
            whole = 1.0 + odds
            return {first: 1.0 / whole, second: odds / whole}
        totals = [log_odds.of(row) for log_odds in self._log_odds]
        for term in self._others:
            evidence = term.evidence(row.get(term.input.name))
            totals = [total + more for total, more in zip(totals, evidence, strict=True)]
        highest = max(0.0, *totals)
        shares = [exp(total - highest) for total in (0.0, *totals)]
        whole = sum(shares)
        return {label: share / whole for label, share in zip(self._classes, shares, strict=True)}


def _is_quick(term: Term) -> bool:
    if isinstance(term, GaussianTerm) and term.part is None:
        return max(map(abs, term.means)) < _TAME and not term.input.missing_numbers
    return isinstance(term, BinnedTerm | CategoricalTerm) and term.part is None
