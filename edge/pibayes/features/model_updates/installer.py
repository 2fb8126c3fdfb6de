"""Installs a model over a configured one, or takes it back, between two readings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pibayes.base.errors import PibayesError
from pibayes.base.incoming import Request, text_field
from pibayes.base.messages import Message, clauses, listed
from pibayes.kinds.load import load_model
from pibayes.model.scorer import Model
from pibayes.pipeline import Pipeline
from pibayes.sensors.installed_models import InstalledModels
from pibayes.sensors.plan import SensorPlan, plan_models
from pibayes.service.config import Config, SensorConfig
from pibayes.service.control import Command
from pibayes.service.health import Health
from pibayes.service.parts import Feature
from pibayes.wire.base import Adaptable, Parser

DAMAGED = Message(
    "An installed model cannot be read, so an earlier one is in use. Install it again."
)


class _Slot(NamedTuple):
    plan: SensorPlan
    place: int

    @property
    def name(self) -> str:
        return self.plan.slots[self.place]

    @property
    def model(self) -> Model:
        return self.plan.pipelines[self.place].model

    @property
    def title(self) -> Message:
        return Message(
            "{sensor} ({model}, a {kind} model)",
            sensor=self.plan.config.name,
            model=self.model.name,
            kind=self.model.kind,
        )


class ModelUpdates(Feature):
    """The same steps whether the plans are a running service's or a stopped one's."""

    def __init__(
        self,
        config: Config,
        plans: Callable[[], Sequence[SensorPlan]],
        health: Health,
        on_new_model: Callable[[SensorConfig, Pipeline], None] = lambda *_: None,
    ) -> None:
        self._on_new_model = on_new_model
        self._config = config
        self._health = health
        self._files = InstalledModels(config.state_dir)
        self._plans = plans

    @property
    def _slots(self) -> list[_Slot]:
        return [_Slot(plan, place) for plan in self._plans() for place in range(len(plan.slots))]

    def on_sensor_added(
        self, sensor: SensorConfig, parser: Parser, pipelines: Sequence[Pipeline]
    ) -> None:
        self._report_damage()

    def on_sensor_removed(self, sensor: SensorConfig) -> None:
        self._report_damage()

    def commands(self) -> Mapping[str, Command]:
        return {"install": self.install, "rollback": self.roll_back}

    def counters(self) -> Mapping[str, object]:
        return {"models": [self._describe(slot) for slot in self._slots]}

    def install(self, request: Request) -> dict[str, Any]:
        """`version` names a staged file; `sensor` and `model` narrow down what it replaces."""
        model = self._files.load(text_field(request, "version"))
        slots = [slot for slot in self._named(request) if slot.model.kind == model.kind]
        slots = [slot for slot in slots if slot.model.name == model.name] or slots
        self._check_choice(
            slots,
            Message("cannot tell which model this {kind} model should replace.", kind=model.kind),
        )
        for slot in slots:
            alert = slot.model.alert_label
            if alert in model.classes and alert != model.alert_label:
                raise PibayesError(
                    "this model alerts on {new!r}, and the one in use on {alert!r}. "
                    "Train it again with --alert {alert}.",
                    new=model.alert_label,
                    alert=alert,
                )
        kept = {s.name: [v for v in self._kept(s) if v != model.version] for s in slots}
        versions = {name: [*earlier, model.version] for name, earlier in kept.items()}
        return self._swap([(slot, model) for slot in slots], versions)

    def roll_back(self, request: Request) -> dict[str, Any]:
        slots = [slot for slot in self._named(request) if self._kept(slot)]
        if not slots:
            raise PibayesError("no model is installed, so there is nothing to roll back.")
        self._check_choice(slots, Message("cannot tell which model to roll back."))
        versions = {slot.name: self._kept(slot)[:-1] for slot in slots}
        return self._swap(
            [(slot, self._earlier(slot, versions[slot.name])) for slot in slots], versions
        )

    def _earlier(self, slot: _Slot, versions: list[str]) -> Model:
        if versions:
            return self._files.load(versions[-1])
        return load_model(slot.plan.config.models[slot.place])

    def _swap(
        self, changes: list[tuple[_Slot, Model]], versions: dict[str, list[str]]
    ) -> dict[str, Any]:
        """All that can fail comes first, so that a refusal changes nothing."""
        trials = [self._try_out(slot, model) for slot, model in changes]
        self._files.record(versions)
        for (slot, _), trial in zip(changes, trials, strict=True):
            if isinstance(slot.plan.parser, Adaptable):
                slot.plan.parser.adopt(trial.parser)
            slot.plan.pipelines[slot.place].adopt(trial.pipelines[slot.place])
            self._on_new_model(slot.plan.config, slot.plan.pipelines[slot.place])
        self._report_damage()
        self._health.announce()
        return {"models": [self._describe(slot) for slot, _ in changes]}

    def _try_out(self, slot: _Slot, model: Model) -> SensorPlan:
        plan = slot.plan
        models = [pipeline.model for pipeline in plan.pipelines]
        models[slot.place] = model
        trial = plan_models(self._config, plan.config, models)
        sent = plan.parser.names if isinstance(plan.parser, Adaptable) else ()
        reads_columns = trial.pipelines[slot.place].kind.features is None
        if sent and reads_columns and (missing := [n for n in model.inputs if n not in sent]):
            raise PibayesError(
                "this model needs {missing}, but the sensor {sensor} sends only {sent}.",
                missing=listed(missing),
                sensor=plan.config.name,
                sent=listed(sent),
            )
        return trial

    def _named(self, request: Request) -> list[_Slot]:
        sensor, model = text_field(request, "sensor", ""), text_field(request, "model", "")
        return [
            slot
            for slot in self._slots
            if sensor in ("", slot.plan.config.name) and model in ("", slot.model.name)
        ]

    def _check_choice(self, slots: list[_Slot], doubt: Message) -> None:
        """Several sensors may share one model, and then they change together."""
        sensors = [slot.plan.config.name for slot in slots]
        if len({slot.model.version for slot in slots}) != 1 or len(set(sensors)) < len(sensors):
            raise PibayesError(
                "{doubt} In use: {models}. "
                "Choose one of the same kind with --sensor and --replace.",
                doubt=doubt,
                models=clauses(slot.title for slot in self._slots),
            )

    def _kept(self, slot: _Slot) -> list[str]:
        return self._files.versions.get(slot.name, [])

    def _describe(self, slot: _Slot) -> dict[str, Any]:
        model = slot.model
        return {
            "sensor": slot.plan.config.name,
            "name": model.name,
            "version": model.version,
            "installed": model.version in self._kept(slot),
        }

    def _report_damage(self) -> None:
        if self._files.is_list_damaged or any(
            self._kept(slot)[-1:] not in ([], [slot.model.version]) for slot in self._slots
        ):
            self._health.set("installed models", DAMAGED)
        else:
            self._health.clear("installed models")
