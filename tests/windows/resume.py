"""A plugin for pytest. It lists the tests that pass in the file that PASSED_TESTS names, and runs none twice."""

import os
from pathlib import Path

_RECORD = Path(os.environ["PASSED_TESTS"])
_failed = set()


def pytest_collection_modifyitems(items):
    passed = set(_RECORD.read_text(encoding="utf-8").splitlines())
    items[:] = [item for item in items if item.nodeid not in passed]


def pytest_runtest_logreport(report):
    if report.failed:
        _failed.add(report.nodeid)
    if report.when == "teardown" and report.nodeid not in _failed:
        with _RECORD.open("a", encoding="utf-8") as record:
            print(report.nodeid, file=record)
