"""A folder that keeps a review between sittings: the sheet, and what a sheet has no room for.

The sheet is the commands' own, and is read afresh each time, so either way may change it.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import EXPORT_FORMAT
from pibayes.base.messages import Language, Message
from pibayes.kinds.load import load_model, shipped_models
from pibayes.model.scorer import Model
from pibayes.model.values import read_category
from pibayes_trainer.base.lock import take_lock
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.retraining.cases import read_cases, read_details, read_withdrawals
from pibayes_trainer.retraining.review import update_sheet
from pibayes_trainer.retraining.sheet import (
    Entry,
    answer_meanings,
    answer_options,
    read_sheet,
    write_sheet,
)
from pibayes_trainer.writing.files import write_file

MAX_WEARER_CHARACTERS = 100
_WAIT_S = 120
_ADDED = Message("New cases: {count}.")
_WITHDRAWN = Message("Cases taken out, as withdrawn on their device: {count}.")
_GONE = Message("This case is no longer here. Reload the page.")


class CaseFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sheet = path / "cases.xlsx"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """A change rewrites a whole file, so two tabs, or two starts of the app, take turns."""
        with closing(take_lock(self.path.with_suffix(".lock"), _WAIT_S)):
            yield

    def entries(self) -> list[Entry]:
        with self.turn():
            return self._read()[0]

    def models(self, entries: Sequence[Entry]) -> dict[str, Model]:
        names = {entry.case.model for entry in entries}
        return {name: model for name in names if (model := self.model(name))}

    def details(self) -> dict[str, Any]:
        """By each case's key, its signal's trace and the version of the model that judged it."""
        return self.read_note("details")

    def model(self, name: str) -> Model | None:
        """The one that was given, or else the shipped one."""
        if self.has_own_model(name):
            return load_model(self.file_for(name, "given"))
        return load_model(name) if name in shipped_models() else None

    def has_own_model(self, name: str) -> bool:
        return self.file_for(name, "given").exists()

    def add_exports(self, exports: Sequence[Path], language: Language) -> list[Message]:
        """All or none. What was withdrawn stays out, even if an older export comes later."""
        cases = [(export, read_cases(export)) for export in exports]
        found = {export: read_details(export) for export in exports}
        withdrawals = [each for export in exports for each in read_withdrawals(export)]
        with self.turn():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            before = {entry.case.key for entry in self._read()[0]}
            details = self.details()
            for export, own in cases:
                for case in own:
                    if case.marked >= details.get(case.key, {}).get("marked", ""):
                        details[case.key] = found[export][case.key] | {"marked": case.marked}
            self._keep_withdrawals(withdrawals)
            sources = [*exports, *self.path.glob("withdrawn-*.json")]
            models = [str(path) for path in self.path.glob("given-*.json")]
            update_sheet(sources, self.sheet, Recipe(language=language), models, True)
            after = {entry.case.key for entry in self._read()[0]}
            self.write_note("details", {key: details[key] for key in after & details.keys()})
        taken_out = [_WITHDRAWN.filled(count=len(before - after))] if before - after else []
        return [_ADDED.filled(count=len(after - before)), *taken_out]

    def give_model(self, name: str, path: Path | None) -> None:
        """For the cases of that name. None takes the given model away."""
        kept = self.file_for(name, "given")
        if path is None:
            kept.unlink(missing_ok=True)
        elif (other := load_model(path).name) != name:
            raise PibayesError(
                "{path} holds the model “{other}”, but these cases came from “{name}”.",
                path=path.name,
                other=other,
                name=name,
            )
        elif not self.sheet.exists():
            raise PibayesError(_GONE)
        else:
            write_file(kept, path.read_bytes())

    def answer(self, key: str, *, answer: str | None = None, wearer: str | None = None) -> None:
        """None leaves a cell as it is, and "" empties it. An answer may be in any language."""
        if len(wearer or "") > MAX_WEARER_CHARACTERS:
            raise PibayesError(
                "A wearer's name may have {most} characters at most.", most=MAX_WEARER_CHARACTERS
            )
        with self.turn():
            entries, language = self._read()
            if not (places := [n for n, entry in enumerate(entries) if entry.case.key == key]):
                raise PibayesError(_GONE)
            models = self.models(entries)
            if answer:
                option = chosen_option(answer, models.get(entries[places[0]].case.model))
                if option is None:
                    raise PibayesError("That answer does not suit this model. Reload the page.")
                answer = option.say(language)
            for place in places:
                entry = entries[place]
                entries[place] = replace(
                    entry,
                    answer=entry.answer if answer is None else answer,
                    person=entry.person if wearer is None else wearer.strip(),
                )
            write_sheet(self.sheet, entries, models, language, None)

    def remove(self) -> None:
        with self.turn():
            if self.path.exists():
                shutil.rmtree(self.path)

    def file_for(self, name: str, role: str) -> Path:
        """A device's or a model's name may be any text, so it cannot name a file."""
        return self.path / f"{role}-{hashlib.sha256(name.encode()).hexdigest()[:16]}.json"

    def read_note(self, name: str) -> dict[str, Any]:
        return _read_json(self.path / f"{name}.json")

    def write_note(self, name: str, note: dict[str, Any]) -> None:
        write_file(self.path / f"{name}.json", json.dumps(note).encode())

    def _read(self) -> tuple[list[Entry], Language]:
        return read_sheet(self.sheet, Recipe()) if self.sheet.exists() else ([], "en")

    def _keep_withdrawals(self, withdrawals: list[tuple[str, str, str]]) -> None:
        """As an export with no cases, for each device."""
        for device in {device for device, _, _ in withdrawals}:
            path = self.file_for(device, "withdrawn")
            times = [*_read_json(path).get("withdrawn", {}).items()]
            times += [(case_id, time) for own, case_id, time in withdrawals if own == device]
            export = {"pibayes_export": EXPORT_FORMAT, "device": device, "cases": []}
            write_file(path, json.dumps(export | {"withdrawn": dict(sorted(times))}).encode())


def chosen_option(answer: str, model: Model | None) -> Message | None:
    """Which of `answer_options` a cell's words mean, if any."""
    options, words = answer_options(model), read_category(answer)
    if model is None:
        spelt = {read_category(w): o for o in options for w in o.in_every_language().values()}
        return spelt.get(words)
    meanings = answer_meanings(model)
    if words not in meanings:
        return None
    label = meanings[words]
    return options[-1] if label is None else model.class_titles[label]


def _read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
