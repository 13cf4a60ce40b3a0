"""One module per command, discovered by `gitmeter.cli.app`. The module's name is the command's.

A module exports `HELP_GROUP`, a `HelpGroup`, and `run_command`: a function, or a `typer.Typer`
whose functions are subcommands. A function's docstring is its help: a summary line, optional
paragraphs, and an "Examples:" section. Raise `typer.Exit` for a non-zero exit code that is not
an error.
"""
