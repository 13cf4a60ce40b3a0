"""Git subprocesses, config files, reflogs and clone identity."""
