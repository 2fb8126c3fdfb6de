from pibayes.alerts.lines import format_alert

ALERT = {"id": "a1", "severity": "urgent", "probability": 0.9999, "message": "M", "reasons": ["r"]}


def test_both_languages_and_no_claim_of_certainty():
    assert format_alert(ALERT) == "[URGENT] M (probability >99%, id a1)\n  - r"
    assert format_alert(ALERT, "zh") == "[紧急] M （概率 >99%，编号 a1）\n  - r"


def test_control_characters_do_not_reach_the_terminal():
    assert format_alert(ALERT | {"message": "a\x1b[2J\nb"}).startswith(r"[URGENT] a\u001b[2J b (")
