"""Files that other systems export, and words and marks that people add."""

import polars as pl
import pytest

from pibayes.base.errors import PibayesError
from pibayes_trainer.cli import main
from pibayes_trainer.reading import read_table
from pibayes_trainer.reading.recordings import read_index

PAGE = """<html><head><title>x</title><style>td {color: red}</style></head><body>
<h2>2024年台账</h2><table><tr><th>电梯<th>时间<th>现象
<tr><td rowspan=2>A&amp;B</td><td>2024-03-05<br>08:30</td><td><b>困</b>人</td></tr>
<tr><td>&nbsp;</td><td>异响</td></tr><tr><td>C<td>2024-03-06 09:00<td>门</table>"""
XML = """<?xml version="1.0"?><Workbook><Worksheet ss:Name="2024年台账"><Table>
<Row><Cell><Data>电梯</Data></Cell><Cell><Data>时间</Data></Cell><Cell><Data>现象</Data></Cell></Row>
<Row><Cell ss:MergeDown="1"><Data>A&amp;B</Data></Cell><Cell><Data>2024-03-05 08:30</Data></Cell>
<Cell><Data><![CDATA[困人]]></Data><Comment><ss:Data>note</ss:Data></Comment></Cell></Row>
<Row><Cell ss:Index="3"><Data>异响</Data></Cell></Row>
<Row><Cell><Data>C</Data></Cell><Cell><Data>2024-03-06 09:00</Data></Cell>
<Cell><Data>门</Data></Cell><Cell/></Row></Table></Worksheet></Workbook>"""


@pytest.mark.parametrize("text", [PAGE, XML], ids=["html", "xml"])
@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_markup_named_xls_is_read(tmp_path, text, encoding):
    (tmp_path / "log.xls").write_text(text, encoding=encoding)
    assert read_table(tmp_path / "log.xls").cells.to_dict(as_series=False) == {
        "电梯": ["A&B", "A&B", "C"],
        "时间": ["2024-03-05 08:30", None, "2024-03-06 09:00"],
        "现象": ["困人", "异响", "门"],
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[\n {"a": 1, "b": 2}]', "is JSON"),
        ('{"a": 1}\n{"a": 2}', "is JSON"),
        ("% iris\n\n@RELATION iris\n@data\n1,2", "is an ARFF file"),
        ("MIME-Version: 1.0\n", "web archive"),
        ("<html><frameset></frameset></html>", "no table in it"),
        ("%PDF-1.7\n\0\1", "is a PDF"),
        ('<?xml?><Row ss:Index="99999999"><Cell>a</Cell></Row>', "may have 10,000,000 cells"),
    ],
)
def test_other_formats_are_named(tmp_path, text, words):
    (tmp_path / "data.xls").write_text(text)
    with pytest.raises(PibayesError, match=words):
        read_table(tmp_path / "data.xls")


def test_each_class_has_a_probability_and_a_stray_stop_a_notice(tmp_path, capsys):
    data, model, out = (str(tmp_path / name) for name in ("t.csv", "m.json", "out.csv"))
    lines = ["door,label", *["shut,ok", "open,bad", "ajar,odd"] * 9, "shut.,ok", "open,bad。"]
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8")
    assert main(["train", data, "--label", "label", "--no-report", "--out", model]) == 0
    said = "".join(capsys.readouterr())
    assert "'shut.' / 'shut'" in said
    assert "'bad。' / 'bad'" in said
    assert main(["predict", model, data, "--out", out]) == 0
    answers = pl.read_csv(out)
    assert answers.columns[2:6] == ["prediction", "probability", "reasons", "left out"]
    first = answers.row(0, named=True)
    assert first["probability of ok"] == first["probability"]
    assert sum(answers.row(0)[6:]) == pytest.approx(1, abs=1e-3)


def test_recordings_are_labelled_in_everyday_words(tmp_path):
    words = {
        "跌倒": "fall",
        "摔倒": "fall",
        "日常活动": "normal",
        "未跌倒": "normal",
        "ADL": "normal",
    }
    for word in words:
        (tmp_path / word).touch()
    lines = ["file,subject,label", *(f"{word},a,{word}" for word in words)]
    (tmp_path / "index.csv").write_text("\n".join(lines), encoding="utf-8")
    index = read_index(tmp_path, ("fall", "normal"), None, None)
    assert [recording.label for recording in index.recordings] == list(words.values())
