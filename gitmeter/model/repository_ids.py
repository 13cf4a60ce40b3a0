"""The forms of a repository id, and the removal of credentials from one.

An id is HOST/PATH, HELPER/:ADDRESS for the origin `HELPER::ADDRESS`, an absolute path, or a prefix
below with a hash.
"""

import re
from hashlib import sha256

COMMIT_ID_PREFIX = "commit:"
CLONE_ID_PREFIX = "clone:"  # for a clone with neither an origin nor a commit

_HELPER_PATTERN = r"(?s)(?P<helper>[\w+.-]+)/:(?P<address>.*)"
_OPAQUE_ID_LENGTH = 12


def is_hosted_id(repository_id: str) -> bool:
    is_hash = repository_id.startswith((COMMIT_ID_PREFIX, CLONE_ID_PREFIX))
    return not (is_hash or re.match(r"[/\\]|[A-Za-z]:[/\\]", repository_id))


def unwrap_remote_helper(repository_id: str) -> str:
    """Return HOST/PATH for a remote helper's URL, and any other id unchanged."""
    pattern = r"[\w+.-]+/:(?:[\w+.-]+::)*(?:https?|ssh|git|rsync|sftp)://([^/]+?)(?::\d*)?(/.*)"
    match = re.fullmatch(pattern, repository_id)
    return match[1].lower() + match[2] if match else repository_id


def remove_query(url: str) -> str:
    """Remove the query, fragment and path parameters that follow a well-formed authority.

    After any other authority, those delimiters may be part of an unescaped password.
    """
    pattern = r"(?s)^([^/]*://(?:[^/]*@)?(?:[\w.-]+|\[[\w:]+\])(?::\d*)?/[^?#;]*).*"
    return re.sub(pattern, r"\1", url)


def remove_credentials(repository_id: str) -> str:
    """Return `repository_id` without userinfo and query. An id that has neither is unchanged."""
    if not is_hosted_id(repository_id):
        return re.sub(r"(?s)(?<=[/\\])[^/\\]*:[^/\\]*@|\?[^/]*=.*", "", repository_id)
    if match := re.fullmatch(_HELPER_PATTERN, repository_id):
        helper, address = match["helper"], match["address"]
        if helper == "ext" or re.search(r"\s", address):  # any argument of a command may be secret
            return _create_opaque_id(helper, repository_id)
        address = re.sub(r"^((?:[\w+.-]+::)*[\w+.-]+://)?.*@", r"\1", remove_query(address))
        repository_id = f"{helper}/:{address}"
    else:
        repository_id = re.sub(r"(?s)^[^?]*[^/?]@([\w.-]+)[:/]+", r"\1/", repository_id)
        if re.search(r"[\s&=]", repository_id.partition("/")[0]):
            return _create_opaque_id("origin", repository_id)
    address, *parameters = re.split(r"[?#;]", repository_id, maxsplit=1)
    return address.rstrip("/").removesuffix(".git") if parameters else address


def _create_opaque_id(prefix: str, repository_id: str) -> str:
    digest = sha256(repository_id.encode(errors="replace")).hexdigest()
    return f"{prefix}/{digest[:_OPAQUE_ID_LENGTH]}"
