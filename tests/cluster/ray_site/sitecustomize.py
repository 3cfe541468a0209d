"""Have vLLM's CPU platform ask Ray for GPUs, in every process of the test, so that its Ray executor can be run."""

import sys
from importlib.machinery import PathFinder


class _Patcher:
    @staticmethod
    def find_spec(name, path, target=None):
        if name != "vllm.platforms.cpu":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def patched(module):
            execute(module)
            module.CpuPlatform.ray_device_key = "GPU"

        spec.loader.exec_module = patched
        return spec


sys.meta_path.insert(0, _Patcher)
