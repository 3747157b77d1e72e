"""The models of Python's containers that live in an arena. Each names its original in `stands_for`."""

from vecsim.translator.library.prelude.arena import arrays, copies, deques, dicts, lists, sets, strings

__all__ = ["arrays", "copies", "deques", "dicts", "lists", "sets", "strings"]
