"""Small files that would take gigabytes to read are refused from a stated limit."""

import gzip

import pytest

from pibayes import PibayesError
from pibayes.base.toml_table import read_toml
from pibayes.cli import main
from pibayes.motion_recording import read_motion


@pytest.mark.parametrize("line", ["a{} = 1", "[a{}]", "[[a{}]]", "b = {{ a{} = 1 }}"])
@pytest.mark.parametrize("part", [".a", " . 7", '."门.\\""', ".''"])
def test_a_key_with_too_many_dots(tmp_path, line, part):
    path = tmp_path / "file.toml"
    path.write_text("\n" + line.format(part * 10), encoding="utf-8")
    assert read_toml(path)
    path.write_text("\n" + line.format(part * 30_000), encoding="utf-8")
    with pytest.raises(PibayesError, match="line 2: a name has over 10 dots"):
        read_toml(path)


def test_dots_in_values_and_comments_are_no_key(tmp_path):
    path = tmp_path / "file.toml"
    path.write_text(f"edges = {[0.5] * 99} # {'.' * 99} {'It is so. ' * 99}", encoding="utf-8")
    assert read_toml(path) == {"edges": [0.5] * 99}


def test_an_error_does_not_quote_a_huge_key_whole(tmp_path, capsys):
    (tmp_path / "file.toml").write_text("a" * 500_000 + " = 1", encoding="utf-8")
    assert main(["check", str(tmp_path / "file.toml")]) == 2
    error = capsys.readouterr().err
    assert len(error) < 5000 and "unknown key" in error and "Use one of" in error


def test_a_gzip_that_unpacks_to_far_more_than_any_signal(tmp_path):
    path = tmp_path / "still.csv.gz"
    header, ten_mb = (
        gzip.compress(b"t,ax,ay,az\n"),
        gzip.compress(b"0.01,0.00,0.00,1.00\n" * 500_000),
    )
    path.write_bytes(header + ten_mb * 63)
    with pytest.raises(PibayesError, match="unpacks to over 100 times its size"):
        list(read_motion(path))


def test_a_long_recording_of_a_still_sensor_is_read_unless_it_must_be_kept_whole(tmp_path):
    path = tmp_path / "still.csv.gz"
    lines = "".join(f"{tick / 100:.6f},0.000000,0.000000,1.000000\n" for tick in range(150_000))
    path.write_bytes(gzip.compress(f"t,ax,ay,az\n{lines}".encode(), 6))
    assert sum(len(batch["t"]) for batch in read_motion(path)) == 150_000
    with pytest.raises(PibayesError, match="over 100,000 readings"):
        list(read_motion(path, max_readings=100_000))


@pytest.mark.parametrize(
    ("unit", "count", "limit"),
    [
        *((unit, 10**6, "1,000,000 texts, lists and objects") for unit in ("[],", "{},", '"",')),
        ("0,", 6 * 10**6 + 1, "6,000,000 values"),
    ],
)
def test_a_model_of_too_many_parts(tmp_path, capsys, unit, count, limit):
    (tmp_path / "m.json").write_text(f"[{unit * count}0]", encoding="utf-8")
    assert main(["predict", str(tmp_path / "m.json")]) == 2
    assert limit in capsys.readouterr().err
