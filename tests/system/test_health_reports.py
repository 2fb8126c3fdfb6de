from support.in_process import SteppedService
from support.service import FALL_SENSOR, write_config


def test_sensors_that_fail_together_share_a_report(tmp_path, broker, subscriber):
    """Each report lists every sensor, so one for each change would grow with the square."""
    sensors = [FALL_SENSOR | {"name": f"belt-{n}", "topic": f"belts/{n}"} for n in range(20)]
    service = SteppedService(write_config(tmp_path, {"port": broker.port}, sensors))

    def counts(words):
        reports = subscriber.payloads("health")
        return [sum(words in problem for problem in report["problems"]) for report in reports]

    service.until(lambda: len(sensors) in counts("waiting for readings"))
    service.pass_time(11)
    service.until(lambda: len(sensors) in counts("is silent"))
    assert set(counts("is silent")) == {0, len(sensors)}
    service.stop()
