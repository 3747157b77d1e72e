"""Times vecsim beside its peers and the hardware limits. Run `python -m benchmarks --help`."""
