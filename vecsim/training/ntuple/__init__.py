"""The n-tuple network for 2048, which learns by temporal differences."""
