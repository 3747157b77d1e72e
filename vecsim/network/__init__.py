"""The policy `network`, as the host knows it. kernels/network/ runs it."""

NAME = "network"
