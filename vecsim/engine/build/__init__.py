"""What is compiled into a simulator's kernels, and what the compiled code says of the game."""
