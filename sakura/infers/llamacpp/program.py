"""Find llama-server, and ask it what it can do. Its flags drift, and its version number cannot be relied on."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sakura.errors import SetupError
from sakura.i18n import Text, msg, recognized, sentences
from sakura.infers.messages import missing_dll_fix
from sakura.models.fixes import about_flags
from sakura.settings import Settings
from sakura.utils.children import describe_exit, launch_options
from sakura.utils.hardware import Gpu, Hardware, nvidia_levels
from sakura.utils.paths import with_home

NAME = "llama-server.exe" if sys.platform == "win32" else "llama-server"
RELEASE = "b9222"
"""The makers' release that `sakura engine install` fetches."""
RULED_OUT = "cannot-use-this-card"

REINSTALL = msg("Check that no antivirus program blocks it. If it is damaged, delete that file and press Try again.")
"""The page's fix for a llama-server that does not run: one that is missing is downloaded."""

_TIMEOUT = 120
"""A first run may wait for a virus scanner to read the CUDA libraries."""
_FLAG_LINE = re.compile(r"^((?:--?[\w.-]+, +)*--?[A-Za-z][\w.-]*)(?: (\S+(?: \S+)*))?(.*)$", re.MULTILINE)
_DEVICE = re.compile(r"^ +(\w+): (.+) \((\d+) MiB, (\d+) MiB free\)", re.MULTILINE)
_VENDORS = {
    "nvidia": "nvidia|geforce|cuda",
    "amd": "amd|radeon|rocm",
    "intel": "intel|sycl",
    "apple": "apple|metal|mtl",
}
_INTEGRATED = re.compile(
    r"apple|intel.*graphics(?<!\d graphics)|radeon.*graphics|radeon(\(tm\))? \d{3}m", re.IGNORECASE
)
_MIB = 2**20


class CannotRun(SetupError):
    """The program does not start on this machine, or is not llama-server. `words` are the last that it printed."""

    def __init__(self, message: Text, cause: Text, words: Text | None = None) -> None:
        super().__init__(message)
        self.cause, self.words = cause, words


def installs_folder(settings: Settings) -> Path:
    return settings.data_folder / "llama.cpp"


def rule_out(home: Path) -> None:
    """Note that an installed build has failed on this card and driver, so that it is passed over."""
    (home / RULED_OUT).write_text(str(nvidia_levels()), encoding="ascii")


def is_ruled_out(home: Path) -> bool:
    """With another card or driver, it deserves another try."""
    marker = home / RULED_OUT
    return marker.exists() and marker.read_bytes() == str(nvidia_levels()).encode()


def program_in(folder: Path) -> Path | None:
    return next((path for path in (folder / NAME, folder / "bin" / NAME) if path.is_file()), None)


def find_program(settings: Settings) -> Path | None:
    """By --llama_server, in the data folder, beside a frozen binary, or on PATH. A wrong --llama_server is an error."""
    if settings.llama_server is not None:
        given = with_home(settings.llama_server)
        found = program_in(given) if given.is_dir() else given if given.is_file() else shutil.which(str(given))
        if found is None:
            problem = msg(
                "--llama_server is {path}, but there is no {name} there. Correct it, or leave it out.",
                path=given,
                name=NAME,
            )
            raise SetupError(about_flags(problem))
        return Path(found).absolute()
    # The one installed last is the one that the user last asked for.
    folders = sorted(installs_folder(settings).glob("b[0-9]*"), key=lambda folder: -folder.stat().st_mtime)
    folders = [folder for folder in folders if not (folder / RULED_OUT).exists()]
    if getattr(sys, "frozen", False):
        home = Path(sys.executable).parent
        folders += [home, home / "llama.cpp", home / "llama"]
    found = next(filter(None, map(program_in, folders)), None) or shutil.which(NAME)
    return Path(found).absolute() if found else None


def require_program(settings: Settings) -> Path:
    if (program := find_program(settings)) is None:
        cause = msg("A GGUF model needs llama.cpp, which is not installed.")
        fix = msg("Run `sakura engine install`, or set --llama_server to a {name} that you have.", name=NAME).on_page(
            msg("Choose the model again on the Model page, and llama.cpp is downloaded.")
        )
        raise SetupError(sentences(cause, fix))
    return program


@dataclass(frozen=True)
class Option:
    spellings: tuple[str, ...]
    value: str
    """How --help shows its value, such as `N` or `[on|off|auto]`. Empty for a switch."""
    removed: str = ""
    """What --help says of a flag that it lists only to refuse."""


@dataclass(frozen=True)
class Build:
    path: Path
    options: dict[str, Option]
    """By each spelling."""

    @classmethod
    def probe(cls, path: Path) -> Self:
        options: dict[str, Option] = {}
        for names, value, text in _FLAG_LINE.findall(_run(path, "--help")):
            # untranslated: llama-server's own words
            removed = text.strip() if "has been removed" in text else ""
            option = Option(tuple(names.replace(",", " ").split()), value, removed)
            options |= dict.fromkeys(option.spellings, option)
        if not {"--model", "--port", "--parallel"} <= options.keys():
            cause = msg("{path} is not llama-server.", path=path)
            fix = msg("Correct --llama_server, or run `sakura engine install`.").on_page(REINSTALL)
            raise CannotRun(sentences(cause, fix), msg("it is another program"))
        return cls(path, options)

    def devices(self) -> dict[str, Gpu] | None:
        """The GPUs that it can use now, by their names for --device. None if it is too old to say."""
        if "--list-devices" not in self.options:
            return None
        gpus = {}
        for key, name, total, free in _DEVICE.findall(_run(self.path, "--list-devices")):
            if int(total) and key not in ("CPU", "BLAS"):
                vendor = next((maker for maker, words in _VENDORS.items() if re.search(words, name + key, re.I)), "")
                gpus[key] = Gpu(name, vendor, int(total) * _MIB, int(free) * _MIB, bool(_INTEGRATED.search(name)))
        return gpus


def default_gpus(devices: dict[str, Gpu]) -> tuple[Gpu, ...]:
    """llama.cpp takes an integrated GPU only where there is no other."""
    return tuple(gpu for gpu in devices.values() if not gpu.unified) or tuple(devices.values())


def unused_gpu_warning(program: Path, hardware: Hardware) -> Text:
    """For a build that lists no GPU, on a machine that has one."""
    fix = msg("Run `sakura engine install` for a build that can; if you have, update the GPU's driver.")
    if program.with_name("ggml-cuda.dll").exists() and not any(program.parent.glob("cudart*.dll")):
        fix = msg("Unpack that release's cudart archive into the same folder, or run `sakura engine install`.")
    cause = msg(
        "This machine has a GPU ({card}), but {program} cannot use it, so the model runs on the CPU, many times "
        "slower.",
        card=hardware.gpus[0].name,
        program=program,
    )
    return sentences(cause, fix)


def _run(path: Path, flag: str) -> str:
    said = None
    try:
        result = subprocess.run([str(path), flag], timeout=_TIMEOUT, **launch_options())
    except subprocess.TimeoutExpired:
        why = msg("it had not answered after {seconds} s", seconds=_TIMEOUT)
    except OSError as error:
        why = recognized(error.strerror or error)
    else:
        if result.returncode == 0:
            return str(result.stdout)
        why = msg("it {cause}", cause=describe_exit(result.returncode))
        if words := " ".join(result.stdout.strip().splitlines()[-2:]).rstrip("."):
            said = msg("It said: {words}.", words=words)
    cause = msg("Cannot run {program}: {cause}.", program=path, cause=why)
    fix = msg("Run `sakura engine install`, or set --llama_server to a build for this machine.")
    raise CannotRun(sentences(cause, fix.on_page(REINSTALL), missing_dll_fix(), said), why, said)
