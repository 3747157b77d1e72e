"""Memory, streams and launches on each device, and other libraries' arrays."""
