"""What the interpreter does only for rules that have an arena."""
