from datetime import date, datetime, timedelta

import numpy as np
import pytest

from pibayes import Model
from pibayes.model.dates import Calendar, read_moment
from pibayes.model.words import split_words
from pibayes_trainer.base.dataset import Column, Dataset
from pibayes_trainer.base.recipe import Recipe
from pibayes_trainer.fitting import fit_model
from support.schema import MODEL_SCHEMA

NOTES = ["Re: door stuck E21", "re: 电梯困人", "Re: lamp out", "re: 按钮灯不亮"] * 10


def trained(column_type, cells, labels, **choices):
    column = Column("x", column_type, np.array(cells, dtype=object))
    document = fit_model(
        Dataset((column,), ("a", "b"), np.array(labels, np.intp)), Recipe(**choices)
    )
    MODEL_SCHEMA.validate(document)
    return Model(document)


def test_words_in_both_languages():
    assert split_words("e21: 门不开") == [
        "e21",
        "e##",
        ":",
        "门",
        "不",
        "开",
        "门不",
        "不开",
        "门不开",
    ]


def test_boilerplate_is_dropped_only_as_whole_words():
    assert split_words("re repair 请处理门", ["re", "请处理"]) == ["repair", "门"]


def test_reasons_quote_the_telling_words_as_written():
    model = trained("text", NOTES, [0, 0, 1, 1] * 10)
    assert model.predict_one({"x": "三楼有人困人了"}).explain("zh")[0].startswith("x：“困人”（")
    assert model.predict_one({"x": "code E47"}).reasons[0].startswith("x: “e47” (")
    assert model.predict_one({"x": "hello"}).left_out == {"x": "unknown"}


def test_keywords_and_boilerplate_shrink_the_vocabulary():
    def vocabulary(**choices):
        return set(trained("text", NOTES, [0, 0, 1, 1] * 10, **choices).members[0].terms[0].logs)

    assert vocabulary() - vocabulary(boilerplate=("RE:",)) == {"re", ":"}
    assert len(vocabulary(keywords=5) - {"re", ":"}) == 5


@pytest.mark.parametrize(
    ("moment", "part", "value"),
    [
        ("2027-10-01t12:30:00+08:00", "weekday", "friday"),
        ("2027-10-01", "working_day", "no"),
        ("2027/10/9", "working_day", "yes"),
        ("2027-10-10", "working_day", "no"),
        ("2027-09-28 8:05", "hour", 8),
        ("2027-09-28", "hour", None),
        ("2027-09-28 12:59", "mealtime", "lunch"),
        ("2027-09-28 13:00", "mealtime", "no"),
        ("2027-09-28", "days_to_holiday", 3),
        ("2027-10-02", "days_to_holiday", None),
    ],
)
def test_parts_of_a_date(moment, part, value):
    calendar = Calendar([date(2027, 10, 1)], frozenset([date(2027, 10, 9)]))
    assert calendar.part(part, read_moment(moment)) == value


def test_a_date_teaches_its_parts_and_never_its_timestamp():
    moments = [datetime(2027, 1, 1) + timedelta(hours=7 * i) for i in range(600)]
    weekends = [moment.weekday() >= 5 for moment in moments]
    model = trained("date", [m.isoformat() for m in moments], weekends, holidays=("2027-10-01",))
    assert all("part" in feature for feature in model.document["members"][0]["features"])
    sunday = model.predict_one({"x": datetime(2031, 6, 1, 10)})
    assert sunday.label == "b"
    assert "x的星期：星期日" in " ".join(sunday.explain("zh"))
    batch = model.predict_many({"x": np.array(["2031-06-01T10:00"], dtype="datetime64[ns]")})
    assert batch[0, 1] == pytest.approx(sunday.probabilities["b"])
    assert model.predict_one({"x": "01/02/2031"}).left_out == {"x": "unreadable"}
