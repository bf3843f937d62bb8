"""PyTorch, NumPy, CuPy and Numba: their arrays, generators and switches."""
