import gzip

import numpy as np
import pytest

from pibayes.base.errors import PibayesError
from pibayes.commands.demo.signal import simulate, walking
from pibayes.motion_recording import read_motion

CLEAN = b"t,ax,ay,az\n0,0.1,0.2,1\n0.01,0.3,0.4,2\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        gzip.compress(CLEAN),
        CLEAN.rstrip(),
        b"\xef\xbb\xbf" + CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        b"\n" + CLEAN.replace(b",", b", ") + b"\n\n",
        b'"T","AX","AY","AZ"\n"0","0.1","0.2","1"\n"0.01","0.3","0.4","2"\n',
        b"az,gx,t,ay,ax,note\n1,,0,0.2,0.1,up\n2,7,0.01,0.4,0.3,\n",
    ],
    ids=["plain", "gzip", "unended", "excel", "cr", "spaced", "quoted", "reordered"],
)
def test_every_form_reads_alike(tmp_path, content):
    path = tmp_path / "walk.csv"
    path.write_bytes(content)
    batches = list(read_motion(path, on_skipped=pytest.fail))
    rows = np.concatenate([np.column_stack(list(batch.values())) for batch in batches])
    assert rows.tolist() == [[0, 0.1, 0.2, 1], [0.01, 0.3, 0.4, 2]]


def test_long_recording_streams_and_reads_back_exactly(tmp_path):
    signal = simulate([walking(500)])
    path = tmp_path / "walk.csv"
    path.write_bytes(signal.to_csv())
    batches = list(read_motion(path))
    assert len(batches) > 1
    for name, values in signal.readings.items():
        assert np.array_equal(np.concatenate([batch[name] for batch in batches]), values)


def test_banner_before_the_header_is_skipped(tmp_path):
    path = tmp_path / "walk.csv"
    path.write_bytes(b"Logger v2\r\n9,9,9,9\r\n" + CLEAN)
    heard = []
    (readings,) = read_motion(path, on_skipped=heard.append)
    assert readings["az"].tolist() == [1, 2]
    assert [(skipped.count, skipped.first) for skipped in heard] == [(2, "Logger v2")]


def test_caller_hears_of_skipped_lines(tmp_path):
    path = tmp_path / "walk.csv"
    path.write_bytes(CLEAN + b"card full\n0.02,nan,0,1\n")
    heard = []
    list(read_motion(path, on_skipped=heard.append))
    assert [(skipped.count, skipped.first) for skipped in heard] == [(2, "card full")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read"),
        (b"", "is empty"),
        (b"t,ax,ay,az\n", "no readings"),
        (b"t,ax,ay\n0,0,1\n", "lacks the columns az"),
        (b"0,0,0,1\n", "header that names them"),
        (b"t,ax,ax,ay,az\n0,0,0,0,1\n", "names ax twice"),
        (CLEAN.replace(b",", b"|"), "commas between values"),
        (CLEAN.decode().encode("utf-16"), "not CSV text in UTF-8"),
        (b"t,ax,ay,az\n0,x,y,z\n", "no line holds a valid reading; the first is '0,x,y,z'"),
        (gzip.compress(CLEAN, mtime=0)[:-12], "cut short"),
    ],
    ids=range(10),
)
def test_unusable_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "walk.csv"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(PibayesError, match=rf"walk\.csv: .*{cause}"):
        list(read_motion(path))
