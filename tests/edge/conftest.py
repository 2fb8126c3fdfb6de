import pytest

from support.watcher import SteppedWatcher


@pytest.fixture
def rig(tmp_path):
    rig = SteppedWatcher(tmp_path)
    yield rig
    rig.store.close()
