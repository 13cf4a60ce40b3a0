"""The spellings of one hosted repository's address."""

import re

from gitmeter.model.repository_ids import is_hosted_id, unwrap_remote_helper

_AZURE_HOST = "dev.azure.com"
_HOST_SYNONYMS = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "www.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
    "www.bitbucket.org": "bitbucket.org",
    "ssh.dev.azure.com": _AZURE_HOST,
    "vs-ssh.visualstudio.com": _AZURE_HOST,
}
# The public hosts that ignore letter case in paths.
_PUBLIC_HOST_PATTERN = (
    r"github\.com|gitlab\.com|bitbucket\.org|codeberg\.org|gitea\.com|dev\.azure\.com"
    r"|[\w-]+\.(?:visualstudio|ghe)\.com"
)
# A self-hosted instance of a product that ignores letter case, such as gitlab.example.com.
_PRODUCT_HOST_PATTERN = r"(?:^|[.-])(?:github|ghe|gitlab|bitbucket|stash|gitea|forgejo)(?:$|[.-])"
# Bitbucket Data Center serves [CONTEXT/]scm/PROJECT/NAME over HTTPS, and PROJECT/NAME over SSH.
_BITBUCKET_CONTEXTS: list[list[str]] = [[], ["bitbucket"], ["stash"], ["git"]]
_BITBUCKET_TEMPLATES = ["{host}/scm/{0}/{1}", "{host}/{0}/{1}"]
_AZURE_TEMPLATES = [  # of an organization, a project and a repository
    "dev.azure.com/{0}/{1}/_git/{2}",
    "ssh.dev.azure.com/v3/{0}/{1}/{2}",
    "{0}.visualstudio.com/{1}/_git/{2}",
    "vs-ssh.visualstudio.com/v3/{0}/{1}/{2}",
]


def canonicalize_origin(repository_id: str) -> str:
    """Return an id that is equal for all spellings of one hosted repository.

    The id of a local path, a root commit or a clone is returned unchanged. The only input besides
    `repository_id` is the user's SSH config.
    """
    repository_id = unwrap_remote_helper(repository_id)
    if not is_hosted_id(repository_id):
        return repository_id
    host, _, path = repository_id.partition("/")
    host = _resolve_host(host.lower().rstrip("."))
    components = [component for component in path.split("/") if component]
    if host == _AZURE_HOST or host.endswith(".visualstudio.com"):
        return _canonicalize_azure_path(host, components)
    is_public = re.fullmatch(_PUBLIC_HOST_PATTERN, host)
    is_bitbucket_path = components[-3:-2] == ["scm"] and components[:-3] in _BITBUCKET_CONTEXTS
    if is_bitbucket_path and not is_public:
        return "/".join([host, *components[-2:]]).lower()
    address = "/".join([host, *components])
    if is_public or re.search(_PRODUCT_HOST_PATTERN, host):
        return address.lower().removesuffix(".git")
    return address


def list_transport_spellings(repository_id: str) -> list[str]:
    """Return the ids that a repository may have over HTTPS and SSH, on hosts where they differ."""
    canonical_id = canonicalize_origin(repository_id)
    if not is_hosted_id(canonical_id):
        return []
    host, *names = canonical_id.split("/")
    # A URL that was copied from the host has the letter case of `repository_id`.
    spelled_names = {name.lower(): name for name in repository_id.split("/")}
    name_lists = [names, [spelled_names.get(name.replace(" ", "%20"), name) for name in names]]
    templates = []
    if host == _AZURE_HOST and len(names) == 3:
        templates = _AZURE_TEMPLATES
    elif len(names) == 2 and not re.fullmatch(_PUBLIC_HOST_PATTERN, host):
        templates = _BITBUCKET_TEMPLATES
    return [template.format(*names, host=host) for template in templates for names in name_lists]


def _resolve_host(host: str) -> str:
    """Resolve an SSH alias. A DNS name that is only redirected stays, since teammates use it."""
    if host not in _HOST_SYNONYMS and not re.fullmatch(_PUBLIC_HOST_PATTERN, host):
        from gitmeter.git.ssh_config import resolve_ssh_alias

        target = resolve_ssh_alias(host)
        target = _HOST_SYNONYMS.get(target, target)
        if "." not in host or target in host or re.fullmatch(_PUBLIC_HOST_PATTERN, target):
            host = target
    return _HOST_SYNONYMS.get(host, host)


def _canonicalize_azure_path(host: str, components: list[str]) -> str:
    """Return dev.azure.com/ORGANIZATION/PROJECT/NAME."""
    from urllib.parse import unquote

    names = [unquote(component).lower() for component in components]
    if host != _AZURE_HOST:
        names.insert(0, host.partition(".")[0])
    elif names[:1] == ["v3"] and "_git" not in names:
        del names[0]
    if names[1:2] == ["defaultcollection"]:
        del names[1]
    names = [name for name in names if name not in ("_git", "_ssh", "_optimized", "_full")]
    if len(names) == 2:  # a URL may omit a project that has the repository's name
        names.append(names[1])
    return "/".join([_AZURE_HOST, *names])
