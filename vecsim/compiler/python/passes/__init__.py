"""What is done to a translated function before it is printed, a job to a module."""
