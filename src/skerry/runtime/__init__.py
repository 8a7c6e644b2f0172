"""How work runs: compiled kernels, threads, and the limit on memory."""
