"""Prints the IR as C++. The output includes the headers in runtime/."""
