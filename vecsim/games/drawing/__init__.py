"""What the built-in games in Python draw their pictures with."""
