"""What can be found out about the IR, without changing it."""
