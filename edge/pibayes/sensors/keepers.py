"""Kinds of model whose readings must be remembered, and so go to a keeper of their own."""

import importlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from pibayes.alerts.policy import Policy
from pibayes.base.readings import Readings
from pibayes.sensors.plan import SensorPlan
from pibayes.service.broker import Broker
from pibayes.service.config import Config
from pibayes.service.control import Control
from pibayes.service.loop import Loop
from pibayes.service.store.database import Database

KEEPER_MODULES = {"outages": "pibayes.features.repair_queue.queue"}
"""Kind to the module whose `make_keepers(plans, parts)` serves its sensors."""

Keeper: TypeAlias = Callable[[Readings], int]
"""Scores a sensor's readings, raises their alerts, and says how many rows they made."""


class Parts(NamedTuple):
    config: Config
    loop: Loop
    database: Database
    policy: Policy
    broker: Broker
    control: Control


def make_keepers(plans: Sequence[SensorPlan], parts: Parts) -> dict[str, Keeper]:
    """By sensor name."""
    keepers: dict[str, Keeper] = {}
    for kind, module in KEEPER_MODULES.items():
        if chosen := [plan for plan in plans if plan.pipelines[0].model.kind == kind]:
            keepers |= importlib.import_module(module).make_keepers(chosen, parts)
    return keepers
