"""The service's CPU on a live 100 Hz sensor, against a bare pyserial `readline()` loop.

Both run at once, each on its own pseudo-terminal, and get the same simulated lines one at a time:
walking, sitting, a fall and lying still. The figure is user and system time of all threads for
each second of signal, after a second's warm-up. Both must have counted every line, and the
service, with default settings and its guards on, must have stored the fall and nothing else.
"""

from live_rig import RATE_HZ, LiveRig, cpu_s, send_live, simulated_lines, wait_for_readings
from timing import Comparison

from pibayes.commands.demo import signal as moves
from support.service import stored_alerts


def compare():
    lines = simulated_lines(
        [
            *(moves.walking(6), moves.sitting_down(), moves.seated(3), moves.standing_up()),
            *(moves.walking(4), moves.falling(), moves.lying(4)),
        ]
    )
    with LiveRig() as rig:
        sensors = rig.sensor(), rig.sensor()
        config = rig.fall_config(sensors[:1])
        programs = rig.service(config), rig.bare("readline", sensors[1].path)
        send_live(lines[:RATE_HZ], sensors)
        before_s = [cpu_s(program) for program in programs]
        send_live(lines[RATE_HZ:], sensors)
        ours_s, bare_s = (
            (cpu_s(program) - start_s) / (len(lines) / RATE_HZ - 1)
            for program, start_s in zip(programs, before_s, strict=True)
        )
        wait_for_readings(config, len(lines))
        sensors[1].write(b"\n")
        programs[1].wait_for_output(f"\n{len(lines)} lines")
        assert [alert["label"] for alert in stored_alerts(config)] == ["fall"]
    yield Comparison("CPU for each second of a live sensor", ours_s, "readline()", bare_s, 1)
