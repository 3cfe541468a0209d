"""Which of the makers' archives suit this machine, where they are, and how to verify them."""

import logging
import platform
import re
import sys
from dataclasses import replace
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import join, listed, msg, sentences
from sakura.infers.llamacpp.program import RELEASE, installs_folder
from sakura.models.downloads.files import DownloadFailed, InstallFailed, Origin, RemoteFile, Report, size_at
from sakura.models.fixes import CHECK_NETWORK, USE_MIRRORS
from sakura.settings import Settings
from sakura.utils.fetching import wait_for
from sakura.utils.hardware import detect, nvidia_levels
from sakura.utils.mirrors import host_of, hosts

log = logging.getLogger(__name__)

_API = "https://api.github.com/repos/ggml-org/llama.cpp/releases"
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
_CUDA_13_CARDS, _CUDA_13_COMPILER = (8.6, 8.9, 12.0), 590
"""That build has machine code for these cards alone. For any other, the driver must be new enough to compile it."""
_DIGESTS = {
    f"llama-{RELEASE}-bin-win-cpu-x64.zip": "a3484954606f3ade0937fc7fef86d434e35936db21264938c242bfced58a91b2",
    f"llama-{RELEASE}-bin-win-cpu-arm64.zip": "18421db037c9327245da670ec65034b0a93bf8dacf1ea334e015d900a1fb821f",
    f"llama-{RELEASE}-bin-win-cuda-12.4-x64.zip": "ecf0adf7f3acda496ab9774dad6e0b7f6d19f712970857f00168d6089ff405f8",
    f"llama-{RELEASE}-bin-win-cuda-13.1-x64.zip": "1d18f1da2498f687bc25b5fcbfbb9107a35a0e19837c6a013b2444c9d8ae3e5a",
    f"llama-{RELEASE}-bin-win-vulkan-x64.zip": "71d896955c0ae3576f6fd147f4ca197aa6a839ed7693651c14fe74014cef954e",
    f"llama-{RELEASE}-bin-macos-arm64.tar.gz": "36862cb5ad4cd817df10e0b88d6d1512e126f6bf3a2c2de65bef641f99eb485b",
    "cudart-llama-bin-win-cuda-12.4-x64.zip": "8c79a9b226de4b3cacfd1f83d24f962d0773be79f1e7b75c6af4ded7e32ae1d6",
    "cudart-llama-bin-win-cuda-13.1-x64.zip": "f96935e7e385e3b2d0189239077c10fe8fd7e95690fea4afec455b1b6c7e3f18",
}
"""SHA-256, as other projects have pinned them. Windows' are in the history of Scoop's ScoopInstaller/Versions."""


def this_system() -> str:
    machine = platform.machine().lower()
    return f"{sys.platform}-{_ARCHITECTURES.get(machine, machine)}"


def suitable_builds(system: str, wanted: str | None = None) -> list[str]:
    """`wanted`, if the release has it for this system; by default, all that the GPU should run, the fastest first."""
    if (builds := _BUILDS.get(system)) is None:
        cause = msg("llama.cpp has no release for {system}.", system=system)
        fix = msg("Build it, and set --llama_server to llama-server.").on_page(
            msg("Run Sakura on another computer, and open its page from here.")
        )
        raise SetupError(sentences(cause, fix))
    if wanted is not None:
        if wanted.lower() not in builds:
            raise SetupError(
                msg(
                    "llama.cpp {release} has no {build} build for {system}. Use one of {builds}.",
                    release=RELEASE,
                    build=wanted,
                    system=system,
                    builds=listed(builds),
                )
            )
        return [wanted.lower()]
    gpus = detect().gpus
    cards = nvidia_levels() if any(gpu.vendor == "nvidia" for gpu in gpus) else []
    order = [build for build in _CUDA_NEEDS if cards and all(_runs_on(build, *card) for card in cards)]
    return [build for build in (*order, *["vulkan"] * bool(gpus), "metal", "cpu") if build in builds]


def asset_names(system: str, build: str) -> list[str]:
    """A CUDA build comes without NVIDIA's libraries, which are an archive of their own."""
    ending = _BUILDS[system][build]
    return [f"llama-{RELEASE}-bin-{ending}", *[f"cudart-llama-bin-{ending}"] * (build in _CUDA_NEEDS)]


def release_origin(settings: Settings, names: list[str]) -> Origin:
    github = hosts(settings.in_china).github
    if settings.in_china:
        again = msg("Try again, or set --llama_releases to a mirror.").on_page(CHECK_NETWORK)
    else:
        again = msg("Try again, add --mainland_china, or set --llama_releases to a mirror.").on_page(USE_MIRRORS)
    archives, release = join(msg(" and "), names), f"github.com/ggml-org/llama.cpp/releases/tag/{RELEASE}"
    by_hand = msg(
        "Or unpack {archives} from {release} into one folder, and set --llama_server to it.",
        archives=archives,
        release=release,
    )
    on_page = msg(
        "Or unpack {archives} from {release} into {folder}.",
        archives=archives,
        release=release,
        folder=installs_folder(settings).absolute() / RELEASE,
    )
    url = settings.llama_releases or f"{github}/ggml-org/llama.cpp/releases/download/{RELEASE}"
    return Origin("llama.cpp", url, sentences(again, by_hand.on_page(on_page)), InstallFailed)


def look_up(settings: Settings, origin: Origin, names: list[str], report: Report) -> list[RemoteFile]:
    """By address, with the API asked only for a digest that is not pinned. --llama_releases is asked for everything."""
    if settings.llama_releases:
        return wait_for(lambda: _ask_api(origin, names), lambda: report(0, 0))
    urls = {name: f"{origin.url}/{name}" for name in names}
    files = [RemoteFile(name, url, size_at(origin, url, report), _DIGESTS.get(name)) for name, url in urls.items()]
    if not (unpinned := [file.name for file in files if not file.sha256]):
        return files
    try:
        listed = wait_for(lambda: _ask_api(replace(origin, url=_API), unpinned), lambda: report(0, 0))
    except DownloadFailed as error:
        log.debug("%s", error)
        cause = msg(
            "{names} from {host} cannot be verified, as GitHub's API gave no digest.",
            names=join(msg(" and "), unpinned),
            host=host_of(origin.url),
        )
        if not settings.allow_unverified:
            risk = msg("If it has been tampered with, that will go unnoticed.")
            fix = msg("To install and run it all the same, add --allow_unverified.").on_page(
                msg("Nothing has been installed. To go on, press Install it all the same.")
            )
            raise InstallFailed(sentences(cause, risk), "unverified", fix) from error
        log.warning(sentences(cause, msg("It is installed all the same.")))
        return files
    digests = _DIGESTS | {file.name: file.sha256 for file in listed}
    return [replace(file, sha256=digests[file.name]) for file in files]


def _ask_api(api: Origin, names: list[str]) -> list[RemoteFile]:
    with api.client() as client:
        response = client.get(f"{api.url.rstrip('/')}/tags/{RELEASE}", timeout=10)
        if response.is_error and response.headers.get("x-ratelimit-remaining") == "0":
            raise api.failure(msg("too many requests came from this address in the last hour"), "refused")
        response.raise_for_status()
    try:
        entries = {entry["name"]: entry for entry in response.json()["assets"]}
        return [_listed_file(api, name, entries.get(name)) for name in names]
    except (ValueError, LookupError, TypeError) as error:
        raise api.failure(msg("it does not answer as GitHub's release API does"), "refused") from error


def _listed_file(api: Origin, name: str, entry: dict[str, Any] | None) -> RemoteFile:
    if entry is None:
        raise api.failure(msg("it does not list {name}", name=name), "refused")
    if not (digest := re.fullmatch(r"sha256:([0-9a-f]{64})", entry.get("digest") or "")):
        raise api.failure(msg("it gives no SHA-256 digest for {name}", name=name), "refused")
    return RemoteFile(name, entry["browser_download_url"], int(entry["size"]), digest[1])


def _runs_on(build: str, driver: int, capability: float) -> bool:
    oldest_driver, oldest_capability = _CUDA_NEEDS[build]
    if build == "cuda-13.1" and capability not in _CUDA_13_CARDS:
        oldest_driver = _CUDA_13_COMPILER
    return driver >= oldest_driver and capability >= oldest_capability
