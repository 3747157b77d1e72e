"""The C++ around the rules, and in `abi` the structs that Python shares with it."""
