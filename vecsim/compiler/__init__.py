"""From source to machine code: includes, declarations, the two compilers and their cache."""
