"""Which of the makers' archives suit this machine, and what their release API says of them."""

import platform
import re
import subprocess
import sys
from typing import NamedTuple

import httpx

from sakura.errors import SetupError
from sakura.infers.llamacpp.program import RELEASE
from sakura.utils.children import launch_options
from sakura.utils.fetching import reason
from sakura.utils.hardware import detect

_ARCHITECTURES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
_BUILDS = {
    "win32-x64": {name: f"win-{name}-x64.zip" for name in ("cpu", "vulkan", "cuda-12.4", "cuda-13.1")},
    "win32-arm64": {"cpu": "win-cpu-arm64.zip"},
    "linux-x64": {"cpu": "ubuntu-x64.tar.gz", "vulkan": "ubuntu-vulkan-x64.tar.gz"},
    "linux-arm64": {"cpu": "ubuntu-arm64.tar.gz", "vulkan": "ubuntu-vulkan-arm64.tar.gz"},
    "darwin-x64": {"cpu": "macos-x64.tar.gz"},
    "darwin-arm64": {"metal": "macos-arm64.tar.gz"},
}
_CUDA_NEEDS = {"cuda-13.1": (580, 7.5), "cuda-12.4": (551, 5.0)}
"""The oldest driver and compute capability of each, the best build first."""

BY_HAND = (
    f"Set --llama_releases to a mirror, or download release {RELEASE} from github.com/ggml-org/llama.cpp yourself "
    "and set --llama_server to its folder."
)


class Asset(NamedTuple):
    name: str
    url: str
    size: int
    sha256: str


def this_system() -> str:
    machine = platform.machine().lower()
    return f"{sys.platform}-{_ARCHITECTURES.get(machine, machine)}"


def choose_build(system: str, wanted: str | None = None) -> str:
    """`wanted`, if the release has it for this system; by default, the fastest that the GPU and its driver can run."""
    if (builds := _BUILDS.get(system)) is None:
        raise SetupError(f"llama.cpp has no release for {system}. Build it, and set --llama_server to llama-server.")
    if wanted is not None:
        if wanted.lower() not in builds:
            raise SetupError(f"llama.cpp {RELEASE} has no {wanted} build for {system}. Use one of {', '.join(builds)}.")
        return wanted.lower()
    gpus = detect().gpus
    order = ["vulkan"] if gpus else []
    if any(gpu.vendor == "nvidia" for gpu in gpus):
        driver, capability = _nvidia_level()
        order[:0] = [name for name, needs in _CUDA_NEEDS.items() if driver >= needs[0] and capability >= needs[1]]
    return next(name for name in (*order, "metal", "cpu") if name in builds)


def asset_names(system: str, build: str) -> list[str]:
    """A CUDA build comes without NVIDIA's libraries, which are an archive of their own."""
    ending = _BUILDS[system][build]
    return [f"llama-{RELEASE}-bin-{ending}", *[f"cudart-llama-bin-{ending}"] * (build in _CUDA_NEEDS)]


def look_up(client: httpx.Client, releases: str, names: list[str]) -> list[Asset]:
    try:
        response = client.get(f"{releases.rstrip('/')}/tags/{RELEASE}")
        if response.status_code != 200:
            limited = response.headers.get("x-ratelimit-remaining") == "0"
            why = "too many requests from this address; try in an hour" if limited else f"status {response.status_code}"
            raise SetupError(f"Cannot look up llama.cpp {RELEASE} at {response.url.host} ({why}). {BY_HAND}")
        entries = {entry["name"]: entry for entry in response.json()["assets"]}
        assets = []
        for name in names:
            if not (digest := re.fullmatch(r"sha256:([0-9a-f]{64})", entries.get(name, {}).get("digest") or "")):
                lack = "gives no SHA-256 digest for" if name in entries else "does not list"
                raise SetupError(f"The release API {lack} {name}, so nothing was installed. {BY_HAND}")
            assets.append(Asset(name, entries[name]["browser_download_url"], int(entries[name]["size"]), digest[1]))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"Cannot look up llama.cpp {RELEASE} ({reason(error)}). {BY_HAND}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise SetupError(f"--llama_releases does not answer as GitHub's release API does. {BY_HAND}") from error
    return assets


def _nvidia_level() -> tuple[int, float]:
    """The driver's major version, and the oldest card's compute capability. A driver that cannot say is too old."""
    command = ["nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]
    try:
        output = subprocess.run(command, timeout=30, **launch_options()).stdout
    except (OSError, subprocess.TimeoutExpired):
        output = ""
    cards = re.findall(r"^(\d+)[\d.]*, *(\d+\.\d+)", output, re.MULTILINE)
    return min(((int(driver), float(capability)) for driver, capability in cards), default=(0, 0))
