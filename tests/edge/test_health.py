from pibayes.base.messages import Message
from pibayes.service.health import Health


def test_a_message_s_fields_may_have_any_name(caplog):
    caplog.set_level("INFO")
    health, message = Health("en"), Message("{part} {state} {message} {problem}")
    health.set("door", message, part=1, state=2, message=3, problem=4)
    assert health.report() == {
        "state": "degraded",
        "problems": ["1 2 3 4"],
        "news": [],
        "translations": {},
    }
    health.clear("door", message, part=5, state=6, message=7, problem=8)
    assert caplog.messages[-1] == "5 6 7 8"
