"""Detection of the sources and request logs among arbitrary paths, for `scan` and `show`."""

import os
from collections.abc import Hashable
from typing import NamedTuple

from gitmeter.clients.jsonl.client import JsonlClient
from gitmeter.clients.jsonl.files import JSONL_SUFFIXES, walk_files
from gitmeter.clients.protocol import Client, UnreadableSource, describe_source_error
from gitmeter.clients.registry import list_clients
from gitmeter.clients.request_log.detection import is_request_record
from gitmeter.core.errors import GitmeterError
from gitmeter.model.sources import Source


class DetectedSources(NamedTuple):
    sources: list[Source]
    request_logs: list[str]  # sorted paths
    errors: list[UnreadableSource]  # the unreadable files in directories


class _RequestLog(NamedTuple):
    path: str


type _DetectedFile = Source | _RequestLog | UnreadableSource


def find_sources(paths: list[str]) -> DetectedSources:
    """Return the sources and request logs among the files and directories in `paths`, each once.

    Raise GitmeterError if a file in `paths` itself is missing, unreadable or in no known format.
    """
    clients = list_clients()
    detector = _FormatDetector(clients)
    suffixes = _list_suffixes(clients)
    files_by_id: dict[Hashable, _DetectedFile] = {}
    for path in paths:
        if not os.path.isdir(path):
            stat = _stat_named_file(path)
            if detected := detector.identify_named_file(path, stat):
                files_by_id[_get_file_id(path, stat)] = detected
            continue
        for file_path, stat in walk_files(path, suffixes):
            if detected := detector.identify_file(file_path, stat):
                files_by_id[_get_file_id(file_path, stat)] = detected
    files = files_by_id.values()
    return DetectedSources(
        sources=[file for file in files if isinstance(file, Source)],
        request_logs=sorted(file.path for file in files if isinstance(file, _RequestLog)),
        errors=[file for file in files if isinstance(file, UnreadableSource)],
    )


def looks_like_source_path(target: str) -> bool:
    """Return whether `target` is meant as a path, and not as a session id."""
    if os.path.lexists(target) or os.sep in target:
        return True
    return target.endswith(_list_suffixes(list_clients()))


def _list_suffixes(clients: list[Client]) -> tuple[str, ...]:
    return tuple(set(JSONL_SUFFIXES).union(*(client.source_suffixes for client in clients)))


def _get_file_id(path: str, stat: os.stat_result) -> Hashable:
    """Return a key that all paths of a file share. Some file systems have no inode numbers."""
    return stat.st_dev, stat.st_ino or path


def _stat_named_file(path: str) -> os.stat_result:
    if not os.path.exists(path):
        raise GitmeterError(f"{path} does not exist. Check the path.")
    if not os.path.isfile(path):
        raise GitmeterError(f"{path} is not a regular file. Save the log to a file first.")
    return os.stat(path)


class _FormatDetector:
    def __init__(self, clients: list[Client]) -> None:
        from gitmeter.clients.jsonl.reader import read_leading_records

        self._read_leading_records = read_leading_records
        self._clients = clients
        self._jsonl_clients = [client for client in clients if isinstance(client, JsonlClient)]
        self._other_clients = [client for client in clients if not isinstance(client, JsonlClient)]

    def identify_named_file(self, path: str, stat: os.stat_result) -> _DetectedFile | None:
        """Identify a file that the user named. Return None only if it is empty."""
        try:
            detected = self._detect_format(path, stat, may_have_any_suffix=True)
        except Exception as error:
            remedy = " Check the file and its permissions." if isinstance(error, OSError) else ""
            cause = describe_source_error(path, error).cause
            raise GitmeterError(f"Cannot read {path}: {cause}.{remedy}") from None
        if detected is None and stat.st_size:
            display_names = ", ".join(client.display_name for client in self._clients)
            raise GitmeterError(
                f"{path} is in no known format. Pass a log of {display_names}, "
                "or a proxy or claude-trace log."
            )
        return detected

    def identify_file(self, path: str, stat: os.stat_result) -> _DetectedFile | None:
        try:
            return self._detect_format(path, stat, may_have_any_suffix=False)
        except Exception as error:
            return describe_source_error(path, error)

    def _detect_format(
        self, path: str, stat: os.stat_result, may_have_any_suffix: bool
    ) -> Source | _RequestLog | None:
        """Ask each client that uses the suffix of `path`.

        For a JSONL file the JSONL clients are asked together, so that it is opened only once.
        """
        has_jsonl_suffix = ".jsonl" in path.rpartition(os.sep)[2]
        for client in self._other_clients if has_jsonl_suffix else self._clients:
            ignores_suffix = may_have_any_suffix and client in self._other_clients
            is_candidate = ignores_suffix or path.endswith(client.source_suffixes)
            if is_candidate and (source := client.identify_source(path)):
                return source
        if has_jsonl_suffix or may_have_any_suffix:
            return self._identify_jsonl_file(path, stat)
        return None

    def _identify_jsonl_file(self, path: str, stat: os.stat_result) -> Source | _RequestLog | None:
        """Identify `path` by the first record that is in any known format."""
        for record in self._read_leading_records(path):
            if is_request_record(record):
                return _RequestLog(path)
            for client in self._jsonl_clients:
                if client.is_own_record(record):
                    return client.build_source(path, stat)
        return None
