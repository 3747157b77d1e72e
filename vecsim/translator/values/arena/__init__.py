"""Objects that live in a game's arena: their species, the slots that hold any value, and lists of those."""
