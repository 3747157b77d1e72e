"""What is done to the IR before it is printed, a job to a module. `pipeline` has their order."""
