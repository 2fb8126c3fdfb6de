import numpy as np
import pytest

from pibayes.commands.recordings_folder import RecordingsFolder


@pytest.mark.parametrize(("other_file", "mode"), [("old.csv.gz", 0o700), ("letter.txt", 0o755)])
def test_an_open_folder_becomes_private_if_it_holds_only_recordings(tmp_path, other_file, mode):
    for name in ("index.csv", other_file):
        (tmp_path / name).touch(0o644)
    tmp_path.chmod(0o755)
    saved = RecordingsFolder(tmp_path).add(np.zeros((4, 3)), "P1", "fall", "")
    modes = [path.stat().st_mode & 0o777 for path in (tmp_path, tmp_path / "index.csv", saved)]
    assert modes == [mode, 0o600, 0o600]
