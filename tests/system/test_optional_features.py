"""A small device has little memory, so it loads only the features that it has."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.service import FALL_SENSOR, write_config

RUN_AND_LIST_MODULES = """
import pathlib, sys
from support.in_process import SteppedService
SteppedService(pathlib.Path(sys.argv[1])).stop()
print(*sys.modules)
"""


@pytest.mark.parametrize("models", [["fall"], ["fall", "fall-risk"]])
def test_a_device_loads_no_walk_test_or_page_that_it_lacks(tmp_path, stopped_broker, models):
    waist = FALL_SENSOR | {"port": str(tmp_path / "waist"), "models": models}
    config = write_config(tmp_path, {"port": stopped_broker.port}, [waist])
    command = [sys.executable, "-c", RUN_AND_LIST_MODULES, config]
    loaded = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True).split()
    assert ("pibayes.features.walk_test" in loaded) == ("fall-risk" in models)
    assert {"pibayes.features.page_views", "pibayes.page"}.isdisjoint(loaded)
