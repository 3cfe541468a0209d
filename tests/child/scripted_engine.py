"""An engine's process whose prompts say what it does, so that the channel is tested without torch."""

import logging
import os
import sys
from itertools import repeat

from sakura.errors import BadRequest, EngineDown, SetupError
from sakura.infers.child.worker import main
from sakura.models.sizing.fit import fit_llamacpp
from tests.models.machines import machine, release
from tests.support.scripted import Scripted

log = logging.getLogger("sakura.scripted")


class Engine(Scripted):
    tuned = True

    def __init__(self, settings, model):
        print("A library prints this.", flush=True)
        log.warning("Loading %s with %s", model.name, sorted(settings.model_fields_set))
        if settings.dtype == "float32":
            raise SetupError("It does not fit.")
        if settings.dtype == "half":
            print("CUDA error at the start", flush=True)
            os._exit(3)
        if settings.dtype == "bfloat16":
            large = release("sakura-14b-v1.0-q6k")
            log.warning(fit_llamacpp(large.shape, large.size, machine(8)).warning)
            fit_llamacpp(large.shape, large.size, machine(ram=4))
        super().__init__(self._reply, slots=settings.max_concurrency or 4, delay=0.001)

    def _reply(self, prompt, sampling):
        if prompt == "crash":
            print("illegal memory access", flush=True)
            os._exit(9)
        if prompt == "fault":
            self.dead = True
        if prompt == "hang":
            self.gate.clear()
        answers = {
            "endless": repeat("啊"),
            "open": str(self.open_streams - 1),
            "background": str(sampling.background),
            "bad": BadRequest("Not that.", "prompt"),
            "bug": KeyError("a library's own"),
            "fault": EngineDown("CUDA error: device-side assert."),
        }
        return answers.get(prompt, prompt)


if __name__ == "__main__":
    sys.modules["polib"] = None  # The engine's own Python has none.
    main(Engine)
