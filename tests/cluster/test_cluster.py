"""vLLM's ways of using several devices, through our flags, with a CPU core for each device."""

import json
import os
import subprocess
import sys

import pytest

from tests.cluster.scenario import SCENARIOS, TEXTS
from tests.support.programs import ROOT, program

pytestmark = [pytest.mark.engine, pytest.mark.full]


@pytest.mark.timeout(900)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_it_translates_as_one_device_does(scenario, unquantized_model):
    """In a network of its own, because torch's and Ray's ports listen on every interface, whatever they are told."""
    root = [] if os.geteuid() == 0 else ["--map-root-user"]
    inside = [sys.executable, "-m", "tests.cluster.scenario", scenario, unquantized_model]
    done = subprocess.run([program("unshare"), "--net", *root, *inside], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {"texts": list(TEXTS.values()), "workers": 2, "left": []}
