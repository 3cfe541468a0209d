"""Ask each maker's driver, or the operating system, for the GPUs. Sizes are in bytes."""

import csv
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sakura.utils.children import launch_options

_MIB = 2**20
_DRM = Path("/sys/class/drm")
_PCI_VENDORS = {"1002": "amd", "8086": "intel"}
_BRANDS = {"amd": "AMD", "intel": "Intel"}
_DISPLAY_ADAPTERS = r"SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}"
_OLD_NVIDIA_SMI = r"C:\Program Files\NVIDIA Corporation\NVSMI\nvidia-smi.exe"
_WSL_NVIDIA_SMI = "/usr/lib/wsl/lib/nvidia-smi"
_LEAST_DEDICATED = 3 * 2**30
"""Less than this is the slice of RAM that an integrated GPU reports, which says nothing of what it can hold."""
_DESKTOP = 2**30
"""What the desktop is taken to use, where the system tells a card's size but not its free memory."""


@dataclass(frozen=True)
class Gpu:
    name: str
    vendor: str
    """`nvidia`, `apple`, `amd` or `intel`."""
    total: int
    """Zero where it cannot be known."""
    free: int
    unified: bool = False
    """Whether its memory is the machine's RAM."""


def nvidia_gpus(ram_total: int, ram_free: int) -> list[Gpu]:
    listing = _ask_nvidia("uuid,name,memory.total,memory.free")
    cards = {}
    for row in csv.reader(listing.splitlines(), skipinitialspace=True):
        if len(row) != 4:
            continue
        uuid, name, total, free = row
        if total.isdigit() and free.isdigit():
            cards[uuid] = Gpu(name, "nvidia", int(total) * _MIB, int(free) * _MIB)
        elif "N/A" in total:  # Boards such as the GB10 have no memory of their own.
            cards[uuid] = Gpu(name, "nvidia", ram_total, ram_free, unified=True)
        else:
            cards[uuid] = Gpu(name, "nvidia", 0, 0)
    return _visible(cards, os.environ.get("CUDA_VISIBLE_DEVICES"))


def nvidia_levels() -> list[tuple[int, float]]:
    """The driver's major version and the compute capability of each card. An old driver cannot say, and lists none."""
    cards = re.findall(r"^(\d+)[\d.]*, *(\d+\.\d+)", _ask_nvidia("driver_version,compute_cap"), re.MULTILINE)
    return [(int(driver), float(capability)) for driver, capability in cards]


def apple_gpu(ram_total: int, ram_free: int) -> Gpu:
    """macOS lets the GPU hold two thirds of the RAM, or three quarters above 32 GiB, unless a sysctl says more."""
    limit = _output("/usr/sbin/sysctl", "-n", "iogpu.wired_limit_mb")
    share = ram_total * 3 // 4 if ram_total > 32 * 2**30 else ram_total * 2 // 3
    total = (int(limit) * _MIB if limit.isdigit() else 0) or share
    # untranslated: a product's name
    name = _output("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string") or "Apple silicon"
    # It compresses and swaps out idle programs to make room, so its count of free memory is much too low.
    return Gpu(name, "apple", total, min(total, max(ram_free, ram_total // 2)), unified=True)


def sysfs_gpus() -> list[Gpu]:
    """AMD's and Intel's cards on Linux. Only AMD's driver tells their memory."""
    gpus = []
    for device in sorted(_DRM.glob("card[0-9]/device")):
        if vendor := _PCI_VENDORS.get(_line(device / "vendor").removeprefix("0x")):
            total, used = (int(_line(device / f"mem_info_vram_{part}") or 0) for part in ("total", "used"))
            gpus.append(_card(_line(device / "product_name") or f"{_BRANDS[vendor]} GPU", vendor, total, used))
    return gpus


def registry_gpus() -> list[Gpu]:
    """AMD's and Intel's cards on Windows, whose registry tells their size but not their use."""
    gpus: list[Gpu] = []
    if sys.platform == "win32":
        import winreg

        for number in range(16):
            path = rf"{_DISPLAY_ADAPTERS}\{number:04}"
            with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                values = dict(winreg.EnumValue(key, index)[:2] for index in range(winreg.QueryInfoKey(key)[1]))
                device = str(values.get("MatchingDeviceId")).lower()
                if vendor := _PCI_VENDORS.get(device.partition("ven_")[2][:4]):
                    size = values.get("HardwareInformation.qwMemorySize")
                    name = str(values.get("DriverDesc") or f"{_BRANDS[vendor]} GPU")
                    gpus.append(_card(name, vendor, size if isinstance(size, int) else 0, _DESKTOP))
    return list(dict.fromkeys(gpus))  # A driver that was installed again leaves a second entry.


def nvidia_smi() -> str | None:
    """The program that comes with NVIDIA's driver, if that is installed."""
    return next(filter(None, map(shutil.which, ("nvidia-smi", _WSL_NVIDIA_SMI, _OLD_NVIDIA_SMI))), None)


def _ask_nvidia(fields: str) -> str:
    program = nvidia_smi()
    return _output(program, f"--query-gpu={fields}", "--format=csv,noheader,nounits") if program else ""


def _card(name: str, vendor: str, total: int, used: int) -> Gpu:
    return Gpu(name, vendor, total, total - used) if total >= _LEAST_DEDICATED else Gpu(name, vendor, 0, 0)


def _visible(cards: dict[str, Gpu], chosen: str | None) -> list[Gpu]:
    """CUDA takes indices or the starts of UUIDs, and stops at the first that names no card."""
    if chosen is None:
        return list(cards.values())
    visible = []
    for word in map(str.strip, chosen.split(",")):
        if word.startswith("MIG-") and cards:
            return [Gpu("NVIDIA MIG instance", "nvidia", 0, 0)]
        found = [
            gpu
            for index, (uuid, gpu) in enumerate(cards.items())
            if word == str(index) or (word.startswith("GPU-") and uuid.startswith(word))
        ]
        if len(found) != 1:
            break
        visible += found
    return visible


def _line(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return ""


def _output(*command: str) -> str:
    try:
        options: dict[str, Any] = launch_options() | {"stderr": subprocess.DEVNULL}
        return str(subprocess.run(command, timeout=15, **options).stdout).strip()
    except (OSError, subprocess.SubprocessError):
        return ""
