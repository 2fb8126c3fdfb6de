import numpy as np
import pytest

from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import simulate_fall
from pibayes_trainer.reading.recordings import read_index
from support.phone_exports import phyphox, plain, save, sensor_logger

FALL = np.array(list(simulate_fall().readings.values()))
COUNTS = plain(FALL * [[1000], [2048], [2048], [2048]]).replace(b"t,ax,ay,az", b"Zeit,a,b,c")


def signals(folder, *lines):
    save(folder / "counts.csv", COUNTS)
    header = "file,subject,label,columns,time_unit,accel_unit,counts_per_g"
    index = save(folder / "index.csv", "\n".join([header, *lines]).encode())
    return [each.read_signal() for each in read_index(index, ["fall"], None, None).recordings]


def test_an_index_lists_exports_and_says_columns_and_units(tmp_path):
    save(tmp_path / "a.zip", phyphox(FALL, ";", ","))
    save(tmp_path / "b", sensor_logger(FALL, platform="android"))
    lines = ["a.zip,Li,fall,,,,", "b,Li,fall,,,,", 'counts.csv,Li,fall,"Zeit,a,b,c",ms,,2048']
    np.testing.assert_allclose(signals(tmp_path, *lines), [FALL] * 3, atol=1e-8)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (",,,", "under columns"),
        ("Zeit;a;b;c,,,2048", "under time_unit"),
        ("Zeit;a;b;c,ms,,", "under accel_unit or counts_per_g"),
        ("Zeit;a;b,ms,,", "line 2: columns must be four"),
        ("Zeit;a;b;c,min,,", "line 2: time_unit must be one of"),
        ("Zeit;a;b;c,ms,,many", "line 2: counts_per_g must be a number"),
    ],
)
def test_what_an_index_leaves_unsaid_is_named(tmp_path, cells, message):
    with pytest.raises(PibayesError, match=message):
        signals(tmp_path, f"counts.csv,Li,fall,{cells}")
