"""Visits to the kiosk: a walk test from its start to the advice, with or without the page."""

from collections.abc import Sequence

from pibayes.alerts.gpio import GpioOutlet
from pibayes.errors import PibayesError
from pibayes.review.queue import ReviewQueue
from pibayes.sources.keepers import Parts
from pibayes.sources.sensor import Sensor


def open_visit_desk(sensors: Sequence[Sensor], parts: Parts, gpio: GpioOutlet) -> None:
    """If a sensor has a walk model. Otherwise none of this package's code is loaded."""
    config = parts.config
    found = [(s, p) for s in sensors for p in s.pipelines if p.model.kind == "walks"]
    if len(found) > 1:
        raise PibayesError(f"{config.path}: a device has one walk test. Keep one walk model.")
    if found:
        from pibayes.visits.desk import VisitDesk

        desk = VisitDesk(*found[0], parts)
        gpio.buttons["start_button"] = lambda: desk.press_button
    elif "start_button" in config.gpio:
        raise PibayesError(
            f'{config.path}: "start_button" starts a walk test. Add "fall-risk" to a sensor.'
        )


def open_walk_test(
    sensors: Sequence[Sensor], parts: Parts, gpio: GpioOutlet, reviews: ReviewQueue
) -> None:
    open_visit_desk(sensors, parts, gpio)
