"""The command line: parse the arguments, call one operation, print the result."""
