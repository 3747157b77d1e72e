"""Whatever chooses actions: compiled policies, opponents, and functions that the host calls."""
