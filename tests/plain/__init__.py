"""The games' rules in plain Python, to check the headers against. Both back ends would share a header's bugs."""
