"""The built-in games in Python draw their pictures with these, and `rendering/` its cells."""
