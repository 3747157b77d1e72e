"""Numbers and arrays of them: their operators, indices and reductions."""
