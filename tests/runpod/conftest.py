import os

import pytest


@pytest.fixture(autouse=True)
def bare_container(monkeypatch, tmp_path):
    """No test, nor any child of one, sees a real RunPod, its volume or the hub. Variables set here are undone."""
    kept = dict(os.environ)
    for name in [name for name in os.environ if name.startswith(("RUNPOD_", "HF_", "HUGGINGFACE_", "VLLM_"))]:
        del os.environ[name]
    os.environ["HF_HUB_OFFLINE"] = "1"
    monkeypatch.setattr("sakura.runpod.variables.VOLUME", tmp_path / "volume")
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(kept)
