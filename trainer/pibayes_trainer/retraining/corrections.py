"""A review that is done a case at a time: what to show of it, and the model that comes of it."""

import re
from pathlib import Path
from typing import Any

from pibayes.base.errors import PibayesError
from pibayes.base.export_format import BEFORE_S
from pibayes.base.messages import LANGUAGES, GivenWords
from pibayes.kinds.load import shipped_models
from pibayes.model.scorer import Model
from pibayes_trainer.retraining import trial
from pibayes_trainer.retraining.case_folder import CaseFolder, chosen_option
from pibayes_trainer.retraining.cases import TRACE_STEP_S
from pibayes_trainer.retraining.sheet import VERDICT_WORDS, Entry, answer_options, describe_readings

CASES_PER_PAGE = 10


class Corrections(CaseFolder):
    def show(self, page: int | None) -> dict[str, Any]:
        """With no `page`, the first that has a case to answer."""
        place = {"folder": str(self.path), "is_kept": self.path.exists()}
        try:
            entries = self.entries()
            models, details = self.models(entries), self.details()
        except PibayesError as error:
            return place | {"trouble": error.message, "total": 0, "cases": [], "models": []}
        chosen = [chosen_option(entry.answer, models.get(entry.case.model)) for entry in entries]
        starts = range(0, len(entries) or 1, CASES_PER_PAGE)
        waiting = [number for number, option in enumerate(chosen) if option is None]
        if page is None:
            page = waiting[0] // CASES_PER_PAGE if waiting else 0
        page = max(0, min(page, len(starts) - 1))
        return place | {
            "total": len(entries),
            "waiting": len(waiting),
            "page": page,
            "pages": len(starts),
            "cases": [
                _describe_case(entry, models.get(entry.case.model), details.get(entry.case.key, {}))
                for entry in entries[starts[page] :][:CASES_PER_PAGE]
            ],
            "models": [
                _describe_model(self, name, models.get(name), entries)
                for name in sorted({entry.case.model for entry in entries})
            ],
        }

    def retrain(self, name: str) -> None:
        trial.run_trial(self, name)

    def new_model(self, name: str) -> tuple[Path, str]:
        """Its file, and the name to save it under."""
        path = trial.new_model_file(self, name)
        return path, _file_name(name, self.read_note("trials")[name]["version"])


def _file_name(name: str, version: str) -> str:
    """Easy to type on the Pi, and never that of an earlier download, which a browser would keep."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name).strip('-')[:30] or 'model'}-{version[:6]}.json"


def _describe_case(entry: Entry, model: Model | None, details: dict[str, Any]) -> dict[str, Any]:
    case, chosen = entry.case, chosen_option(entry.answer, model)
    readings = {code: describe_readings(case, model, code) for code in LANGUAGES}
    trace = details.get("trace")
    return {
        "answer": chosen and chosen.say("en"),
        "wearer": entry.person,
        "key": case.key,
        "time": case.time,
        "source": " · ".join(filter(None, [case.device, case.sensor, case.model])),
        "said": model.class_titles.get(case.label or "", case.label) if model else case.label,
        "verdict": VERDICT_WORDS[case.verdict],
        "by": case.by,
        "note": case.note,
        "readings": GivenWords(readings),
        "can_teach": case.features is not None,
        "options": [{"value": each.say("en"), "title": each} for each in answer_options(model)],
        "signal": trace and {"steps": trace, "step_s": TRACE_STEP_S, "from_s": -BEFORE_S},
        "blocks": case.picture,
    }


def _describe_model(
    folder: CaseFolder, name: str, model: Model | None, entries: list[Entry]
) -> dict[str, Any]:
    own = [entry for entry in entries if entry.case.model == name]
    outcome = model and trial.current_trial(folder, model, own)
    return {
        "name": name,
        "total": len(own),
        "answered": sum(chosen_option(entry.answer, model) is not None for entry in own),
        "is_given": folder.has_own_model(name),
        "is_shipped": name in shipped_models(),
        "is_missing": model is None,
        "obstacle": trial.why_untrainable(model),
        "others": trial.other_versions(folder, model, own) if model else [],
        "trial": outcome and outcome | {"file": _file_name(name, outcome["version"])},
    }
