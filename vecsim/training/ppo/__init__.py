"""PPO for any game, with the network inside the kernels."""
