import pytest
from huggingface_hub import constants

# Not left to a download's thread: pytest parses that package as it loads, and two threads cannot parse at once in 3.11.
from huggingface_hub.utils import build_hf_headers  # noqa: F401

from sakura.models.library import Library
from sakura.utils import mirrors
from tests.models.machines import machine
from tests.models.mock_hub import mock_hub


@pytest.fixture(autouse=True)
def hub(tmp_path, monkeypatch):
    """Every test here has a hub and a hub cache of its own, so none can reach the real ones."""
    with mock_hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub cache"))
        monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub cache"))
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no token"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(*[hub.url] * 4))
        monkeypatch.setattr(mirrors, "CHINA", mirrors.Hosts(*[hub.storage] * 4))
        monkeypatch.setattr("sakura.models.downloads.files._PAUSES", (0, 0))
        yield hub


@pytest.fixture
def library(tmp_path):
    library = Library(tmp_path / "data")
    library.folder.mkdir(parents=True, exist_ok=True)
    return library


@pytest.fixture
def twelve_gigabytes(monkeypatch):
    for module in ("models.choice", "cli.models", "switcher", "utils.hardware"):
        monkeypatch.setattr(f"sakura.{module}.detect", lambda: machine(12))
