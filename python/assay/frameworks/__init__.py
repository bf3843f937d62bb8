"""PyTorch, NumPy, CuPy and Numba: their arrays, generators and switches."""

from .cpp_library import load_the_newer

# Before libassay and the user's files, since a variant may import its framework only when it runs.
load_the_newer()
