"""The tuned path: Qwen2 and Qwen3 on one NVIDIA GPU, with Triton kernels and a CUDA graph for every step."""
