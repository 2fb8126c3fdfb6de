"""Retrains on a folder's cases, and keeps the outcome for as long as their answers stand."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pibayes.base.errors import PibayesError
from pibayes.base.messages import Message
from pibayes.model.scorer import Model
from pibayes_trainer.kinds import find_trainer
from pibayes_trainer.retraining.case_folder import CaseFolder
from pibayes_trainer.retraining.comparison import Comparison
from pibayes_trainer.retraining.confirmed_cases import gather_cases
from pibayes_trainer.retraining.new_model import learn_cases
from pibayes_trainer.retraining.sheet import Entry
from pibayes_trainer.writing.model_file import save_model

Standing = Literal["good", "doubtful", "refused"]
"""A doubtful model is one that the command would write, but that is not shown to be as good."""

_NOTHING = Message("No confirmed case has anything new to teach this model.")
_UNTESTED = Message("One case is too few to compare old and new. Confirm more, and retrain.")
_WORSE = Message(
    "The new model did worse, so keep the old one. Check your answers, or gather more cases."
)
_NO_EVENTS = Message(
    "No real event was tested, so the new model may miss some. Keep the old one until you have "
    "confirmed right alerts too."
)
_ONLY_EVENTS = Message(
    "Only real events were tested, so the new model may raise more false alarms. Keep the old "
    "one until you have confirmed wrong alerts too."
)
_MISSES_MORE = Message(
    "The new model missed more real events, though it made fewer other mistakes. "
    "Keep the old one until you have more cases."
)
_BETTER = Message("The new model did better on your cases.")
_SAME = Message("The new model did as well as the old on your cases, but no better.")
_FLATTERS = Message("Marked cases flatter a new model, so expect a smaller gain in daily use.")


def why_untrainable(model: Model | None) -> Message | None:
    if model is None:
        return Message("These cases came from a model of your own. Drop in its file to retrain it.")
    if find_trainer(model.kind).no_review:
        return Message(
            "This model cannot learn from corrections, as they hold only those it flagged."
        )
    return None


def run_trial(folder: CaseFolder, name: str) -> None:
    old, entries = folder.model(name), _own(folder.entries(), name)
    if refusal := why_untrainable(old):
        raise PibayesError(refusal)
    assert old is not None
    cases, notes = gather_cases(old, entries, name, "en")
    standing: Standing = "refused"
    verdict, comparison, new = _NOTHING, None, None
    if cases:
        new, changes, comparison = learn_cases(old, cases)
        standing, verdict = _judge(comparison)
        doubts = [comparison.method, *comparison.doubts()] if comparison else []
        flatters = [_FLATTERS] if comparison and comparison.is_better else []
        notes = [*doubts, *flatters, *notes, *changes]
    trial = {
        "inputs": _fingerprint(old, entries),
        "standing": standing,
        "version": new.version if new else "",
        "verdict": verdict.in_every_language(),
        "counts": comparison and {"old": comparison.old._asdict(), "new": comparison.new._asdict()},
        "notes": [note.in_every_language() for note in notes],
    }
    with folder.turn():
        trials = folder.read_note("trials")
        made = trials.get(name, {}).get("made", [])
        if new and standing != "refused":
            save_model(new.document, folder.file_for(name, "new"))
            made = sorted({*made, new.version})
        else:
            folder.file_for(name, "new").unlink(missing_ok=True)
        folder.write_note("trials", trials | {name: trial | {"made": made}})


def current_trial(
    folder: CaseFolder, old: Model, entries: Sequence[Entry]
) -> dict[str, Any] | None:
    """None once an answer, a case or the model has changed."""
    trial = folder.read_note("trials").get(old.name)
    return trial if trial and trial["inputs"] == _fingerprint(old, entries) else None


def other_versions(folder: CaseFolder, old: Model, entries: Sequence[Entry]) -> list[str]:
    """The devices that last ran neither `old` nor a model made from it here."""
    known = {old.version, None, *folder.read_note("trials").get(old.name, {}).get("made", [])}
    known |= {each["from"] for each in old.origin.get("retraining", {}).get("rounds", [])}
    details = folder.details()
    latest = {
        entry.case.device: details.get(entry.case.key, {}).get("version")
        for entry in sorted(_own(entries, old.name), key=lambda entry: entry.case.time)
    }
    return sorted(device for device, version in latest.items() if version not in known)


def new_model_file(folder: CaseFolder, name: str) -> Path:
    old = folder.model(name)
    trial = old and current_trial(folder, old, folder.entries())
    if not trial or trial["standing"] == "refused":
        raise PibayesError("The cases have changed since this model was made. Retrain it.")
    return folder.file_for(name, "new")


def _judge(comparison: Comparison | None) -> tuple[Standing, Message]:
    if comparison is None:
        return "refused", _UNTESTED
    if comparison.is_worse:
        return "refused", _WORSE
    if not comparison.new.events:
        return "doubtful", _NO_EVENTS
    if not comparison.new.others:
        return "doubtful", _ONLY_EVENTS
    if comparison.new.missed > comparison.old.missed:
        return "doubtful", _MISSES_MORE
    return "good", _BETTER if comparison.is_better else _SAME


def _own(entries: Sequence[Entry], name: str) -> list[Entry]:
    return [entry for entry in entries if entry.case.model == name]


def _fingerprint(old: Model, entries: Sequence[Entry]) -> str:
    answers = sorted((e.case.key, e.answer, e.person) for e in _own(entries, old.name) if e.answer)
    return hashlib.sha256(json.dumps([old.version, answers]).encode()).hexdigest()
