import logging
import os

import pytest

from sakura.utils.logs import request_id

# The suite reads English, whatever the developer's language. This is done on import, for the servers that fixtures of
# a wider scope start. LANG outranks the language of Windows.
for name in ("SAKURA_LANGUAGE", "LANGUAGE", "LC_ALL", "LC_MESSAGES"):
    os.environ.pop(name, None)
os.environ["LANG"] = "C.UTF-8"


@pytest.fixture(autouse=True)
def isolated_environment(tmp_path, monkeypatch):
    """No test sees the developer's settings, or touches their stored data."""
    for name in [name for name in os.environ if name.upper().startswith("SAKURA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SAKURA_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda *args, **kwargs: tmp_path / "data")
    monkeypatch.setattr("sakura.cli.shared.language._chosen", "en")


@pytest.fixture(autouse=True)
def isolated_log():
    """A command leaves its handler behind, and a reply that a test never closes leaves its request's id."""
    root, ours = logging.getLogger(), logging.getLogger("sakura")
    handlers, levels = root.handlers[:], (root.level, ours.level)
    request_id.set(None)
    yield
    root.handlers[:] = [handler for handler in root.handlers if handler in handlers]
    root.setLevel(levels[0])
    ours.setLevel(levels[1])


@pytest.fixture(scope="session")
def gptq_model():
    from tests.support import standin

    return standin.GPTQ


@pytest.fixture(scope="session")
def awq_model(tmp_path_factory):
    from tests.support import standin

    return standin.write_awq(tmp_path_factory.mktemp("awq"))


@pytest.fixture(scope="session")
def unquantized_model(tmp_path_factory):
    from tests.support import standin

    return standin.write_unquantized(tmp_path_factory.mktemp("unquantized"))


@pytest.fixture(scope="session")
def gguf_model(tmp_path_factory):
    from tests.support import standin

    return standin.write_gguf(tmp_path_factory.mktemp("gguf") / standin.GGUF_NAME)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """In CI, only a test that needs a GPU, or that is marked as unfit for the system, may skip."""
    report = yield
    excused = item.get_closest_marker("gpu") or any(mark.args[0] for mark in item.iter_markers("skipif"))
    if report.skipped and os.environ.get("CI") and not excused:
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report
