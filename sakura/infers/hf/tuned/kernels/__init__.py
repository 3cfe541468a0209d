"""Triton kernels, each beside the function that launches it.

A kernel's arguments carry no type annotations but `tl.constexpr`, because Triton reads them as orders to its compiler.
"""
