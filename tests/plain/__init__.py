"""The games' rules in plain Python: both back ends would share a header's bugs."""
