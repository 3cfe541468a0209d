"""Which Python runs the engine: the one that the user names, the private one in the data folder, or the server's."""

import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from sakura.errors import SetupError
from sakura.i18n import msg, sentences
from sakura.models.fixes import about_flags
from sakura.settings import Settings
from sakura.utils.paths import with_home

TORCH = "2.13.0"
REQUIREMENTS = (
    f"torch=={TORCH}",
    "triton-windows>=3.7,<3.8; sys_platform == 'win32'",
    "transformers>=5.17,<6",
    "accelerate>=1.10",
    "pydantic>=2.11",
)
"""What the private environment holds. One that was made from another list counts as not installed."""

FROZEN_FLAG = "--run-engine"
"""Makes a desktop binary that holds torch run the engine, since it has no Python to start."""

_START = str(Path(__file__).with_name("start.py"))


class Environment:
    """The private environment, and all that its installation leaves in the data folder."""

    def __init__(self, settings: Settings) -> None:
        self.folder = settings.data_folder.absolute() / "gpu-engine"
        self.venv = self.folder / "venv"
        self.python = self.venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self._stamp = self.venv / "installed.txt"

    @property
    def installed(self) -> bool:
        try:
            return self.python.exists() and self._stamp.read_text(encoding="utf-8") == "\n".join(REQUIREMENTS)
        except OSError:
            return False

    def mark_installed(self) -> None:
        self._stamp.write_text("\n".join(REQUIREMENTS), encoding="utf-8")

    def mark_incomplete(self) -> None:
        self._stamp.unlink(missing_ok=True)


def has_own_torch() -> bool:
    return all(map(find_spec, ("torch", "transformers", "accelerate")))


def has_own_cuda() -> bool:
    """Whether this Python's torch is a build for NVIDIA's cards, found without the seconds that importing it takes."""
    if getattr(sys, "frozen", False) or not has_own_torch():
        return False
    spec = find_spec("torch")
    return bool(spec and spec.origin and runpy.run_path(str(Path(spec.origin).with_name("version.py"))).get("cuda"))


def has_python(settings: Settings) -> bool:
    """Whether the engine has a Python other than the server's."""
    return settings.engine_python is not None or Environment(settings).installed


def is_available(settings: Settings) -> bool:
    """Whether it can run on an NVIDIA card with nothing more installed."""
    return has_python(settings) or has_own_cuda()


def engine_command(settings: Settings, legacy: bool = False) -> list[str]:
    """The command that starts the engine's process. `legacy` is for the models that only older libraries run."""
    private = Environment(settings)
    if settings.engine_python is not None:
        if (python := shutil.which(with_home(settings.engine_python))) is None:
            problem = msg("--engine_python is {path}, which is not a program. Correct it.", path=settings.engine_python)
            raise SetupError(about_flags(problem))
        return [python, "-P", "-X", "utf8", _START]
    if private.installed and not legacy:
        return [str(private.python), "-I", "-X", "utf8", _START]
    if not (legacy or has_own_torch()):
        cause = msg("The transformers backend needs torch, which is not installed.")
        fix = msg(
            "With an NVIDIA card, run `sakura engine install gpu`; otherwise, in a checkout, `pip install "
            '".[transformers]"`.'
        ).on_page(
            msg(
                "Choose a GGUF model under Models. "
                "With one loaded, Install and compare gets the GPU engine, which has torch."
            )
        )
        raise SetupError(sentences(cause, fix))
    if getattr(sys, "frozen", False):
        return [sys.executable, FROZEN_FLAG]
    return [sys.executable, "-P", "-X", "utf8", _START]
