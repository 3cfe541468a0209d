"""The plugin of scripts/test-quick. It marks the tests in tests/slow.txt as `slow`, and `--measure` rewrites that list.

A test or a module that imports a heavy library which is not installed is skipped.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

SLOW = Path(__file__).parents[1] / "slow.txt"
LIMIT = 0.3
"""The seconds of CPU time that a quick test may take, with all its parameters, its fixtures and its child processes."""

_HEADING = "# The tests that scripts/test-quick leaves out. `scripts/test-quick --measure` writes this file."
_HEAVY = ("jsonschema_rs", "kubernetes_validate", "playwright", "runpod", "schemathesis", "tokenizers", "torch")
_seconds, _clock = Counter(), 0.0


def pytest_addoption(parser):
    parser.addoption("--measure", action="store_true", help="Update tests/slow.txt for the tests that are run.")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: listed in tests/slow.txt")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _skip_if_heavy((yield))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = _listed()
    for item in items:
        if _function(item.nodeid) in slow:
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Each phase's report carries the CPU time since the last, so that it reaches the main process."""
    global _clock
    report = yield
    now = sum(os.times()[:4])
    report.cpu_seconds, _clock = now - _clock, now
    return _skip_if_heavy(report)


def pytest_collection_finish():
    global _clock
    _clock = sum(os.times()[:4])


def pytest_runtest_logreport(report):
    _seconds[_function(report.nodeid)] += getattr(report, "cpu_seconds", 0)


def pytest_sessionfinish(session):
    if session.config.getoption("measure") and not hasattr(session.config, "workerinput"):
        kept = {name for name in _listed() - set(_seconds) if _exists(session.config.rootpath, name)}
        slow = kept | {name for name, seconds in _seconds.items() if seconds > LIMIT}
        SLOW.write_text("\n".join([_HEADING, *sorted(slow), ""]), encoding="utf-8", newline="\n")


def _skip_if_heavy(report):
    if report.failed and (absent := [name for name in _HEAVY if f"No module named '{name}'" in report.longreprtext]):
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {absent[0]}")
    return report


def _listed():
    return set(SLOW.read_text(encoding="utf-8").splitlines()) - {_HEADING}


def _function(nodeid):
    return nodeid.partition("[")[0]


def _exists(root, name):
    file, *_, function = name.split("::")
    return (root / file).exists() and f"def {function}(" in (root / file).read_text(encoding="utf-8")
