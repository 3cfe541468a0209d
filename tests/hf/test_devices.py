from types import SimpleNamespace

import pytest
import torch

from sakura.infers.hf import devices
from sakura.infers.hf.tuned import memory
from sakura.models.sizing.memory import GIB
from sakura.settings import Settings


def test_a_card_older_than_torchs_kernels_is_passed_over(monkeypatch):
    cards = [((6, 1), 11 * GIB), ((7, 5), 6 * GIB)]
    fakes = {
        "is_available": lambda: True,
        "get_arch_list": lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"],
        "device_count": lambda: len(cards),
        "get_device_capability": lambda index: cards[index][0],
        "get_device_properties": lambda index: SimpleNamespace(total_memory=cards[index][1]),
    }
    for name, fake in fakes.items():
        monkeypatch.setattr(torch.cuda, name, fake)
    assert devices.best_device() == torch.device("cuda", 1)
    del cards[1]
    assert devices.best_device().type != "cuda"


@pytest.mark.parametrize(
    ("flags", "room", "expected"),
    [
        ({}, 10**6, (32, 32 * 896)),
        ({}, 9000, (10, 8960)),
        ({"max_concurrency": 2}, 10**6, (2, 8192)),
        ({"max_concurrency": 128}, 10**6, (128, 128 * 896)),
        ({"gpu_memory_utilization": 0.9}, 10**6, (256, 10**6)),
        ({"model_name_or_path": "folder"}, 10**6, (256, 10**6)),
    ],
)
def test_a_gguf_file_takes_what_its_slots_need_unless_a_share_is_given(flags, room, expected):
    settings = Settings(**{"model_name_or_path": "model.gguf"} | flags)
    slots = memory.slot_count(settings, room)
    assert (slots, memory.cache_size(settings, room, slots, 8192)) == expected


def test_the_stricter_of_the_share_and_the_reserve_holds():
    def left(**flags):
        return memory.left_free(Settings(model_name_or_path="model.gguf", **flags), 16 * GIB) / GIB

    assert [left(), left(reserve_vram=2)] == [0.25, 2.25]
    assert [left(gpu_memory_utilization=0.5, reserve_vram=size) for size in (2, 10)] == [8, 10.25]
    assert left(gpu_memory_utilization=1) == 0
