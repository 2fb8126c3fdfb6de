"""Visits to the kiosk: a walk test from its start to the advice, with or without the page."""

from collections.abc import Sequence

from pibayes.alerts.gpio import GpioOutlet
from pibayes.errors import PibayesError
from pibayes.review.queue import ReviewQueue
from pibayes.sources.keepers import Parts
from pibayes.sources.sensor import Sensor


def open_walk_test(
    sensors: Sequence[Sensor], parts: Parts, gpio: GpioOutlet, reviews: ReviewQueue
) -> None:
    """If a sensor has a walk model. Otherwise none of this package's code is loaded."""
    config = parts.config
    found = [(s, p) for s in sensors for p in s.pipelines if p.model.kind == "walks"]
    if len(found) > 1:
        raise PibayesError(f"{config.path}: a device has one walk test. Keep one walk model.")
    if found:
        from pibayes.visits.records import VisitRecords
        from pibayes.visits.staff import StaffCommands
        from pibayes.visits.walk_test import WalkTest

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
