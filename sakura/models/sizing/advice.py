"""Pick the released model that suits a machine, and say why."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sakura.i18n import Text, listed, msg, sentences
from sakura.models.releases import Release, releases
from sakura.models.sizing.fit import DoesNotFit, Fit, fit_llamacpp
from sakura.models.sizing.memory import GIB
from sakura.utils.hardware import Hardware, size_text

Runs = Literal["gpu", "split", "cpu", "no"]


class Placement(NamedTuple):
    """Where a model would run with default settings."""

    runs: Runs
    fit: Fit | None = None


class Advice(NamedTuple):
    release: Release | None
    """None when none fits."""
    reason: Text


def place(release: Release, hardware: Hardware, reserve_vram: float = 0) -> Placement:
    try:
        fit = fit_llamacpp(release.shape, release.size, hardware, reserve_vram=reserve_vram)
    except DoesNotFit:
        return Placement("no")
    return Placement("gpu" if fit.gpu_layers > release.shape.layers else "split" if fit.gpu_layers else "cpu", fit)


def advise(hardware: Hardware, reserve_vram: float = 0) -> Advice:
    """The best advised file that the GPU holds whole; failing that, a small one, as a CPU's speed goes by the bytes."""
    advised = [(release, place(release, hardware, reserve_vram)) for release in releases() if release.advised_slots]
    gpus = hardware.sized_gpus
    names = listed(dict.fromkeys(gpu.name for gpu in gpus or hardware.gpus))
    free = size_text(sum(max(0, gpu.free - reserve_vram * GIB) for gpu in gpus))
    for release, (runs, fit) in advised:
        if runs == "gpu" and fit and fit.slots >= (release.advised_slots or 1):
            return Advice(
                release,
                msg(
                    "It is the best that suits the {free} free on the {names}, with {fit}.",
                    free=free,
                    names=names,
                    fit=fit.describe(),
                ),
            )
    small = [(release, *placement) for release, placement in advised if release.advised_slots == 1]
    # Leave the system and a browser some room, where a smaller file allows it.
    roomy = [entry for entry in small if entry[2] and entry[2].ram_bytes + 2 * GIB <= hardware.ram_total]
    for release, runs, fit in roomy or small[::-1]:
        if runs == "split" and fit:
            where = msg(
                "the {free} free on the {names} holds only {count} of its layers",
                free=free,
                names=names,
                count=fit.gpu_layers,
            )
        elif gpus:
            where = msg("only {free} is free on the {names}", free=free, names=names)
        else:
            where = msg("the memory of the {names} is not known", names=names) if names else msg("no GPU was found")
        if runs != "no":
            return Advice(release, msg("It is small enough to run on the CPU, slowly: {cause}.", cause=where))
    return Advice(
        None,
        sentences(
            msg("No released model fits in {size} of RAM.", size=size_text(hardware.ram_total)),
            msg("Run one on another machine, and give its address with --upstream.").on_page(
                msg("Run Sakura on a larger computer, and open its page from here.")
            ),
        ),
    )


def best_of(candidates: Sequence[Release], hardware: Hardware, reserve_vram: float = 0) -> Release:
    """The advised one, else the first that the GPU holds whole, else the smallest."""
    advised = advise(hardware, reserve_vram).release
    ordered = sorted(candidates, key=lambda release: (release != advised, releases().index(release)))
    suitable = (
        release for release in ordered if release == advised or place(release, hardware, reserve_vram).runs == "gpu"
    )
    return next(suitable, min(candidates, key=lambda release: release.size))
