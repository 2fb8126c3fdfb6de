from pibayes.base.messages import Message
from pibayes.service.health import Health


def test_a_phrase_s_fields_may_have_any_name(caplog):
    caplog.set_level("INFO")
    health, phrase = Health("en"), Message("{part} {state} {phrase} {problem}")
    health.set("door", phrase, part=1, state=2, phrase=3, problem=4)
    assert health.report() == {"state": "degraded", "problems": ["1 2 3 4"], "news": []}
    health.clear("door", phrase, part=5, state=6, phrase=7, problem=8)
    assert caplog.messages[-1] == "5 6 7 8"
