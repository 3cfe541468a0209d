"""The tests that GitHub's Windows job runs, under Windows' Python. As there, only a marked one may skip."""

import time

import pytest

from tests.support.programs import ROOT
from tests.windows.programs import booted, typed, windows_path

pytestmark = [pytest.mark.full, pytest.mark.timeout(7200), pytest.mark.usefixtures("installed")]

PYTEST = (
    'python -m pytest -q --tb=short -p tests.windows.resume -m "not engine and not program and not full and not gpu"'
)
BOOTS = 10


def test_the_tests_that_need_no_engine_pass(tmp_path):
    """Wine 8's server can crash when a socket is closed while it is in use. The run then goes on where it was."""
    (record := tmp_path / "passed").touch()
    variables = {"PASSED_TESTS": windows_path(record), "PYTHONPATH": windows_path(ROOT), "CI": "true"}
    line = f'cd /d "{windows_path(ROOT)}"& {PYTEST}'
    for _ in range(BOOTS):
        with booted() as server, typed(line, tmp_path, console=False, **variables) as suite:
            while suite.popen.poll() is None and server.poll() is None:
                time.sleep(1)
            if server.poll() is None:
                assert suite.wait() == 0, suite.output.decode("gbk", "replace")[-30000:]
                return
    pytest.fail(f"Wine's server crashed {BOOTS} times.")
