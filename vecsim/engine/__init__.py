"""The simulator, its history, and the two back ends that run the kernels."""
