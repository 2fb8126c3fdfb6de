"""Visits to the kiosk: a walk test from its start to the advice, with or without the page."""

from collections.abc import Sequence

from pibayes.base.errors import PibayesError
from pibayes.features.review.queue import ReviewQueue
from pibayes.outlets.gpio import GpioOutlet
from pibayes.sensors.keepers import Parts
from pibayes.sensors.sensor import Sensor


def open_walk_test(
    sensors: Sequence[Sensor], parts: Parts, gpio: GpioOutlet, reviews: ReviewQueue
) -> None:
    """If a sensor has a walk model. Otherwise none of this package's code is loaded."""
    config = parts.config
    found = [(s, p) for s in sensors for p in s.pipelines if p.model.kind == "walks"]
    if len(found) > 1:
        raise PibayesError(f"{config.path}: a device has one walk test. Keep one walk model.")
    if found:
        from pibayes.features.walk_test.records import VisitRecords
        from pibayes.features.walk_test.staff import StaffCommands
        from pibayes.features.walk_test.walk_test import WalkTest

        sensor, pipeline = found[0]
        records = VisitRecords(sensor.config, pipeline, parts, reviews)
        test = WalkTest(sensor, pipeline, parts, records, reviews)
        staff = StaffCommands(test, records)
        parts.policy.outlets.append(test)
        parts.control.commands.update(
            visit_start=test.begin,
            visit_confirm=test.confirm,
            visit_hold=test.hold,
            visit_clear=test.clear,
            visit_state=lambda _: test.state(),
            visit_enter=staff.enter,
            visits=staff.listing,
            visit_delete=staff.delete,
        )
        gpio.buttons["start_button"] = lambda: test.press_button
    elif "start_button" in config.gpio:
        raise PibayesError(
            f'{config.path}: "start_button" starts a walk test. Add "fall-risk" to a sensor.'
        )
