"""The safety rule on free text. Every sentence here is model-written and model-labelled."""

import csv
from pathlib import Path

import pytest

from pibayes.kinds.outages.safety import Danger, SafetyRule

REPORTS = Path(__file__).parents[1] / "support" / "lift_reports.tsv"


@pytest.mark.parametrize(
    "symptom",
    [
        *("停梯困2人", "关了一位老人", "困 3 名乘客", "业主被关电梯里", "有人出不来", "机房有烟雾"),
        *(
            "电梯里有人，门打不开",
            "孕妇困于二楼",
            "困 人",
            "女童手臂被带入门缝",
            "轎廂內有兩名乘客",
        ),
        *("轿厢冲顶", "电梯从10楼掉到1楼", "开着门运行", "曳引绳断丝", "抱闸打滑", "井道进水"),
        *("two residents stuck", "Resident reports she is stuck", "stopped with 3 people in it"),
        *("Doors closed on a passenger", "Guest tripped on the sill", "Lift moves with doors open"),
        *("无困人", "no one trapped", "未困人，灯不亮", "没有关人"),
    ],
)
def test_people_in_danger_and_dangerous_motion_are_urgent(symptom):
    rule = SafetyRule()
    assert rule.match(rule.match(symptom)), "the words kept from a long text must be urgent too"


@pytest.mark.parametrize(
    "symptom",
    [
        *(
            "关门困难",
            "门关不上",
            "开关门异响",
            "已通知相关人员",
            "开关人为损坏",
            "乘客反映按钮卡住",
        ),
        *("救援电话无声", "乘客电梯卡在5楼", "电梯停在3楼，内无人", "业主钥匙掉入井道"),
        *("A passenger reports a noisy fan", "Tenant says lift is stuck on 3", "Car fan dead"),
        *("No passengers inside", "Engineer reset tripped breaker", "Fire service key missing"),
    ],
)
def test_ordinary_faults_are_not(symptom):
    assert SafetyRule().match(symptom) is None


@pytest.mark.parametrize(
    ("danger", "symptoms"),
    [
        (Danger.POSSIBLE, ["No one trapped", "無人受傷", "Door opened, car was not there"]),
        (Danger.PRESENT, ["无人受伤，2人被困", "Not sure if trapped", "E51", "2人在内"]),
        (Danger.PRESENT, ["工人沒有脈搏", "住戶推開層門後掉進井道", "技工墮入槽底"]),
        (Danger.PRESENT, ["小孩靠门，门扇脱落，随即坠井", "額頭擦傷", "住户出梯时被绊"]),
    ],
)
def test_harm_is_graver_than_a_hazard_or_a_denial(danger, symptoms):
    assert {SafetyRule(["E51"]).danger(symptom) for symptom in symptoms} == {danger}


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("grave", 0.85, 1), ("danger", 0.85, 1), ("ordinary", 0, 0.1)]
)
def test_the_share_of_held_out_reports_that_are_urgent(kind, low, high):
    """Change the rule by the tuning half alone, or these stop being a measure of it."""
    with REPORTS.open(encoding="utf-8") as file:
        texts = [
            row[2] for row in csv.reader(file, delimiter="\t") if row[:2] == ["held_out", kind]
        ]
    assert low <= sum(bool(SafetyRule().match(text)) for text in texts) / len(texts) <= high


@pytest.mark.parametrize("word", ["man a ", "人", "1", "finger ", "a"])
def test_danger_is_found_at_the_end_of_a_long_text(word):
    assert SafetyRule().match(word * (50_000 // len(word)) + ". Two riders stuck")


@pytest.mark.parametrize(
    ("heading", "urgent", "ordinary"),
    [
        (
            "是否困人",
            ["是", "√", "有", "疑似", "是（2人）", "已救出"],
            ["否", "无", "未困人", "/", "×", "X"],
        ),
        ("被困人数", ["2", "2人", "两人"], ["0", "-"]),
        ("困人", ["老人1名", "约3人", "1大1小"], ["0分钟", "00:00", "沒有", "—"]),
        ("Persons trapped", ["Confirmed"], ["nil", "None reported"]),
        ("类型（困人/其他）", ["困人"], ["门故障"]),
        ("轿厢内是否有人", ["是"], ["否", "没有"]),
        ("Anyone trapped?", ["Y", "yes, two", "TRUE"], ["N", "no", "not trapped", "n/a"]),
        ("Injuries", ["1", "minor"], ["none", "no injuries", "0"]),
        ("someone_inside", ["True"], ["False"]),
        ("Occupied", ["yes"], ["no"]),
        ("备注", ["轿厢内2名老人被困", "无困人"], ["是", "已通知相关人员"]),
        ("救援单位", [], ["市应急救援中心", "1"]),
        ("事故编号", [], ["1"]),
        ("Fire lift", [], ["yes"]),
        ("Location", ["man trapped at 3"], ["Fire station"]),
        ("故障或事故描述", ["小孩被夹"], ["有异响", "2个灯不亮"]),
        ("Floor", [], ["51"]),
    ],
)
def test_the_rest_of_the_row_counts_but_a_heading_alone_does_not(heading, urgent, ordinary):
    rule = SafetyRule(["51"])
    for cell in urgent:
        assert rule.match(rule.whole_symptom("door", [(heading, cell)])), cell
    for cell in ordinary:
        assert rule.whole_symptom("door", [(heading, cell)]) == "door"
