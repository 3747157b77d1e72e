"""A game's rules run as plain Python, on the host. These modules import the translator."""
