"""The files that vecsim stores, their versions and their migrations."""
