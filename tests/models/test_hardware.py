import subprocess
import sys

import pytest

from sakura.utils import hardware, hardware_gpus
from sakura.utils.hardware import Gpu, Hardware, detect
from tests.models.machines import GIB

TWO_CARDS = "GPU-aaa1, NVIDIA GeForce RTX 3060, 12288, 11000\nGPU-bbb2, NVIDIA GeForce RTX 4090, 24564, 24000"


@pytest.fixture
def smi(monkeypatch):
    def listing(text):
        monkeypatch.setattr(hardware_gpus.shutil, "which", lambda name: name)
        monkeypatch.setattr(hardware_gpus, "_output", lambda *command: text)
        return hardware_gpus.nvidia_gpus(64 * GIB, 50 * GIB)

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return listing


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("__", ".")).write_text(f"{text}\n")


def test_nvidia_cards_are_read_in_bytes(smi):
    assert smi(TWO_CARDS)[0] == Gpu("NVIDIA GeForce RTX 3060", "nvidia", 12 * GIB, 11000 * 2**20)


@pytest.mark.parametrize(
    ("chosen", "cards"),
    [
        ("1", ["4090"]),
        ("1, 0", ["4090", "3060"]),
        ("GPU-bb", ["4090"]),
        ("0,7,1", ["3060"]),
        ("GPU-", []),
        ("-1", []),
        ("", []),
    ],
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(smi, monkeypatch, chosen, cards):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
    assert [gpu.name[-4:] for gpu in smi(TWO_CARDS)] == cards


def test_cards_that_state_no_memory(smi):
    assert smi("GPU-a, NVIDIA GB10, [N/A], [N/A]") == [Gpu("NVIDIA GB10", "nvidia", 64 * GIB, 50 * GIB, unified=True)]
    assert smi("GPU-a, A100, [Insufficient Permissions], [Insufficient Permissions]") == [Gpu("A100", "nvidia", 0, 0)]


def test_a_broken_driver_is_no_gpu(smi):
    assert smi("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.") == []


def test_amd_and_intel_on_linux(tmp_path, monkeypatch):
    write(tmp_path / "card0/device", vendor="0x8086")
    write(tmp_path / "card1/device", vendor="0x1002", mem_info_vram_total=16 * GIB, mem_info_vram_used=GIB)
    write(tmp_path / "card2/device", vendor="0x1002", mem_info_vram_total=GIB // 2, mem_info_vram_used=0)
    write(tmp_path / "card3/device", vendor="0x1a03")
    monkeypatch.setattr(hardware_gpus, "_DRM", tmp_path)
    gpus = hardware_gpus.sysfs_gpus()
    assert [(gpu.vendor, gpu.free) for gpu in gpus] == [("intel", 0), ("amd", 15 * GIB), ("amd", 0)]
    assert Hardware(tuple(gpus), GIB, GIB).sized_gpus == (gpus[1],)


@pytest.mark.parametrize(("ram", "limit", "total"), [(24, "0", 16), (64, "0", 48), (24, "20480", 20)])
def test_apple_gives_the_gpu_a_share_of_the_ram(monkeypatch, ram, limit, total):
    monkeypatch.setattr(hardware_gpus, "_output", lambda *command: limit if "iogpu" in command[-1] else "Apple M2")
    assert hardware_gpus.apple_gpu(ram * GIB, ram * GIB) == Gpu("Apple M2", "apple", total * GIB, total * GIB, True)


@pytest.mark.parametrize("version", [1, 2])
def test_a_containers_limit_is_the_ram_and_its_file_cache_is_free(tmp_path, monkeypatch, version):
    mib = 2**20
    write(tmp_path, own="0::/pod/app")
    if version == 2:
        write(tmp_path / "pod/app", memory__max="max", memory__current=0, memory__stat="")
        write(tmp_path / "pod", memory__max=90 * mib, memory__current=70 * mib, memory__stat=f"inactive_file {mib}")
    else:
        stat = f"total_inactive_file {mib}"
        write(tmp_path / "memory", memory__limit_in_bytes=90 * mib, memory__usage_in_bytes=70 * mib, memory__stat=stat)
    monkeypatch.setattr(hardware, "_CGROUPS", tmp_path)
    monkeypatch.setattr(hardware, "_OWN_CGROUPS", tmp_path / "own")
    found = detect()
    assert (found.ram_total, found.ram_free) == (90 * mib, 21 * mib)


def test_this_machine_is_found_without_torch():
    code = (
        "import sys; from sakura.utils.hardware import detect; h = detect(); print(h.ram_total, 'torch' in sys.modules)"
    )
    total, imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert int(total) > GIB and imported == "False"
