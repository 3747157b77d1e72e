"""Tree search with a network."""

from vecsim.search.search import Search

__all__ = ["Search"]
