"""Host aliases in the user's SSH config.

`ssh -G` is not used, because it runs `Match exec` commands and can query DNS.
"""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

_MAX_INCLUDE_DEPTH = 16  # as in OpenSSH


class _Directive(NamedTuple):
    keyword: str  # lower-case
    arguments: list[str]


def resolve_ssh_alias(alias: str) -> str:
    """Return the lower-case HostName that ~/.ssh/config gives `alias`, or else `alias`."""
    directory = os.path.expanduser(os.path.join("~", ".ssh"))
    host_names = _list_host_names(os.path.join(directory, "config"), alias, directory, set())
    return next(host_names, alias).replace("%h", alias).lower()


def _list_host_names(path: str, alias: str, directory: str, parents: set[str]) -> Iterator[str]:
    """Yield each HostName that applies to `alias`. `parents` are the files that include `path`."""
    if path in parents or len(parents) > _MAX_INCLUDE_DEPTH:
        return
    is_active = True
    for keyword, arguments in _read_directives(path):
        if keyword == "host":
            is_active = _matches_patterns(alias, arguments)
        elif keyword == "match":  # any other criterion cannot be evaluated without side effects
            is_active = arguments == ["all"] or (
                len(arguments) == 2
                and arguments[0].lower() in ("host", "originalhost")
                and _matches_patterns(alias, arguments[1].split(","))
            )
        elif is_active and keyword == "hostname":
            yield from arguments[:1]
        elif is_active and keyword == "include":
            from glob import glob

            for pattern in arguments:
                for included in sorted(glob(os.path.join(directory, os.path.expanduser(pattern)))):
                    yield from _list_host_names(included, alias, directory, parents | {path})


def _matches_patterns(alias: str, patterns: list[str]) -> bool:
    matches = [p for p in patterns if fnmatchcase(alias, p.removeprefix("!").lower())]
    return bool(matches) and not any(pattern.startswith("!") for pattern in matches)


def _read_directives(path: str) -> list[_Directive]:
    """Return [] unless `path` is a readable regular file."""
    try:
        return _parse_file(path, os.stat(path).st_mtime_ns) if os.path.isfile(path) else []
    except OSError:
        return []


@lru_cache
def _parse_file(path: str, modified_ns: int) -> list[_Directive]:
    """`modified_ns` only invalidates the cache."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        lines = re.findall(r"(?im)^[ \t]*(host|hostname|match|include)[ \t=]+(.*)$", file.read())
    return [_Directive(keyword.lower(), _split_arguments(text)) for keyword, text in lines]


def _split_arguments(text: str) -> list[str]:
    return [word.strip('"') for word in re.findall(r'"[^"]*"|#.*|\S+', text) if word[0] != "#"]
