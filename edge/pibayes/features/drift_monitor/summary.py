"""Each model's drift in a sentence, from the counts that the drift watch stores."""

from collections.abc import Sequence

from pibayes.base.errors import ModelError
from pibayes.base.messages import Message, clauses
from pibayes.drift.profile import read_profile
from pibayes.drift.tally import Tally
from pibayes.drift.words import describe
from pibayes.features.drift_monitor.store import DriftStore
from pibayes.pipeline import Pipeline
from pibayes.sensors.plan import SensorPlan
from pibayes.service.parts import Services

REFRESH_S = 60.0
_MAX_NAMED = 4

UNWATCHED = Message("This model is not watched for drift.")
COLLECTING = Message("There is too little data to judge yet.")
STEADY = Message("No drift has been found.")


class DriftSummary:
    def __init__(self, plans: Sequence[SensorPlan], services: Services) -> None:
        self._plans, self._database = plans, services.database
        self._language, self._clock = services.config.language, services.loop.clock
        self._listing: list[dict[str, str]] = []
        self._made_s = float("-inf")

    def listing(self) -> list[dict[str, str]]:
        """`state` is `ok`, `drifted`, `collecting` or `unwatched`. It changes once a day."""
        if (now_s := self._clock.monotonic_s()) - self._made_s > REFRESH_S:
            self._made_s = now_s
            self._listing = [
                {"sensor": plan.config.name, "model": pipeline.model.name}
                | self._judge(DriftStore(self._database, plan.config.name, place), pipeline)
                for plan in self._plans
                for place, pipeline in enumerate(plan.pipelines)
            ]
        return self._listing

    def _judge(self, store: DriftStore, pipeline: Pipeline) -> dict[str, str]:
        language = self._language
        try:
            profile = read_profile(pipeline.model, pipeline.kind)
        except ModelError:
            profile = []
        if not profile:
            return {"state": "unwatched", "text": UNWATCHED.say(language)}
        entry = store.read()
        periods = entry["periods"] if entry.get("model_version") == pipeline.model.version else []
        if len(periods) < 2:
            return {"state": "collecting", "text": COLLECTING.say(language)}
        if drifted := Tally(profile, periods).drifted():
            changes = (describe(comparison, language) for comparison in drifted[:_MAX_NAMED])
            return {"state": "drifted", "text": clauses(changes).say(language)}
        return {"state": "ok", "text": STEADY.say(language)}
