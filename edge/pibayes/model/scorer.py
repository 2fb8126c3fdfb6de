"""A loaded model."""

import json
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pibayes.base.messages import Message
from pibayes.model.document import FORMAT, Node
from pibayes.model.inputs import Input
from pibayes.model.member import Member
from pibayes.model.prediction import Prediction

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from pibayes.model.batch import Columns

MAX_CLASSES = 1000


class Model:
    """Checks a model document and scores rows with it. Raises ModelError if it is unsound."""

    def __init__(self, document: Any) -> None:
        root = Node(document)
        _check_format(root)
        root.allow(
            *("format", "name", "kind", "extractor", "classes", "class_titles"),
            *("decision", "inputs", "members", "guard", "drift", "origin"),
        )
        self.document = root.mapping()
        self.name = root["name"].text()
        self.kind = root["kind"].text()
        self.extractor_settings = root.get("extractor", {}).mapping()
        self.origin = root.get("origin", {}).mapping()
        self.classes = root["classes"].texts()
        if not 2 <= len(self.classes) <= MAX_CLASSES or self.classes != sorted(self.classes):
            root["classes"].fail(
                Message("must list from 2 to {most} labels, sorted", most=MAX_CLASSES)
            )
        titles = root.get("class_titles", {})
        titles.allow(*self.classes)
        self.class_titles = {label: titles.get(label, label).words() for label in self.classes}
        decision = root["decision"]
        decision.allow("alert", "threshold")
        self.alert_label = decision["alert"].choice(self.classes)
        self.alert_index = self.classes.index(self.alert_label)
        threshold = decision.get("threshold", None)
        self.threshold = None if threshold.value is None else threshold.number(0, 1)
        self._own_threshold = self.threshold
        inputs = [Input(node) for node in root["inputs"].items()]
        self.inputs = {source.name: source for source in inputs}
        if len(self.inputs) != len(inputs):
            root["inputs"].fail(Message("names an input twice"))
        self.members = [Member(node, self.inputs, self.classes) for node in root["members"].items()]
        if not self.members:
            root["members"].fail(Message("must hold a model"))

    @cached_property
    def version(self) -> str:
        """Names the content, however the file was laid out."""
        import hashlib  # Loading OpenSSL would slow a cold start.

        content = json.dumps(self.document, sort_keys=True).encode()
        return hashlib.sha256(content).hexdigest()[:12]

    def with_threshold_odds(self, factor: float) -> "Model":
        """The same model and version, alerting from `factor` times the odds that its file asks."""
        model, own = copy(self), self._own_threshold
        if factor != 1:
            own = 0.5 if own is None else own
            own = own * factor / (own * factor + 1 - own)
        model.threshold = own
        return model

    def predict_one(self, row: Mapping[str, Any]) -> Prediction:
        """Score one row. Absent, empty and unknown values add no evidence."""
        row = {**row}  # Reasons are worked out later, when the caller may have reused theirs.
        if len(self.members) == 1:
            (member,) = self.members
            return Prediction(self, member, row, member.probabilities(row))
        # The member that completes the majority speaks, so label, odds and reasons agree.
        shares = [member.probabilities(row) for member in self.members]
        votes = [self.label_for(own) for own in shares]
        winner = max(votes, key=votes.count)
        voters = [place for place, vote in enumerate(votes) if vote == winner]
        voters.sort(key=lambda place: -shares[place][winner])
        speaker = voters[: len(votes) // 2 + 1][-1]
        return Prediction(self, self.members[speaker], row, shares[speaker])

    def predict_many(self, columns: "Columns") -> "NDArray[np.float64]":
        """Score whole columns. The result has a row for each row and a column for each class."""
        from pibayes.model.batch import predict_columns

        return predict_columns(self, columns)

    def label_for(self, probabilities: Mapping[str, float]) -> str:
        return self.classes[self.decide([*probabilities.values()])]

    def decide(self, shares: Sequence[float]) -> int:
        """The index of the label: the alert label from its threshold up, else the most probable."""
        if self.threshold is None:
            return shares.index(max(shares))
        if shares[self.alert_index] >= self.threshold:
            return self.alert_index
        others = list(shares)
        others[self.alert_index] = -1.0
        return others.index(max(others))


def _check_format(root: Node) -> None:
    version = root["format"]
    if type(version.value) is not int or version.value < 1:
        version.fail(Message("must be a whole number"))
    if version.value > FORMAT:
        version.fail(
            Message(
                "is {found}, newer than this pibayes reads ({newest}); upgrade pibayes",
                found=version.value,
                newest=FORMAT,
            )
        )
