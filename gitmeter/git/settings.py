"""Effective git config values: system, global, local, included and `git -c`."""

from gitmeter.git.process import run_git

_NO_OVERRIDES = {"GIT_CONFIG_PARAMETERS": "", "GIT_CONFIG_COUNT": "0"}


def read_settings(
    pattern: str, git_directory: str | None = None, include_overrides: bool = True
) -> dict[str, str]:
    """Return the last value of each key that matches the regular expression `pattern`.

    Without `git_directory`, the values are those that apply where this command runs. Without
    `include_overrides`, the values of `git -c` and GIT_CONFIG_COUNT are ignored.
    """
    options = ("--git-dir", git_directory) if git_directory else ()
    result = run_git(
        *options,
        "config",
        "-z",
        "--get-regexp",
        pattern,
        inherit_environment=not git_directory,
        environment=None if include_overrides else _NO_OVERRIDES,
    )
    settings = {}
    for entry in filter(None, result.stdout.decode(errors="replace").split("\0")):
        key, _, value = entry.partition("\n")
        settings[key] = value
    return settings
