"""The state of rules that have an arena: in their entries, in the header, on the host and in files."""
