from pibayes.service.loop import Loop
from support.clock import FakeClock


def test_a_wait_too_small_to_add_to_the_time_is_still_a_wait():
    clock, ran, errors = FakeClock(), [], []
    loop = Loop(clock, errors.append)
    clock.advance(1000.1)
    loop.call_later(1e-16, lambda: ran.append("tiny"))
    loop.call_later(0, lambda: ran.append("now"))
    loop.run_ready()
    assert ran == ["now"]
    clock.advance(0.1)
    loop.run_ready()
    assert (ran, errors) == (["now", "tiny"], [])
