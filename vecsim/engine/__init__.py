"""The simulator, its policies and its opponents."""
