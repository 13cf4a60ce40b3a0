"""Spellings of one origin, and credentials in an origin."""

import pytest

from gitmeter.git.origin import canonicalize_origin
from gitmeter.git.repository_id import normalize_remote_url
from gitmeter.model.repository_ids import remove_credentials

SSH_CONFIG = """\
Include conf.d/*
Host work Personal !other # a comment
    HostName=GitHub.com
Match exec "touch {marker}"
    HostName wrong.example
Match host azure
    HostName "ssh.dev.azure.com"
Host git.example.com
    HostName 192.0.2.1
Host git.example.com-work
    HostName git.example.com
"""
URLS_BY_CANONICAL_ID = {
    "github.com/acme/app": [
        "https://github.com/Acme/App.git",
        "git@github.com:acme/app",
        "ssh://git@ssh.github.com:443/ACME/app.git",
        "git@work:acme/app.git",
        "personal:Acme/app",
        "git@github.com-included:acme/app",
        "hg::https://user:password@github.com/acme/app",
    ],
    "dev.azure.com/acme/web shop/app": [
        "https://acme@dev.azure.com/Acme/Web%20Shop/_git/App",
        "git@ssh.dev.azure.com:v3/acme/Web%20Shop/app",
        "azure:v3/acme/Web Shop/app",
        "https://acme.visualstudio.com/DefaultCollection/Web%20Shop/_git/app",
        "acme@vs-ssh.visualstudio.com:v3/acme/Web%20Shop/app",
    ],
    "dev.azure.com/acme/app/app": ["https://dev.azure.com/acme/_git/app"],
    "git.example.com/shop/app": [
        "https://git.example.com/scm/SHOP/app.git",
        "https://git.example.com/bitbucket/scm/shop/app.git",
        "ssh://git@git.example.com:7999/shop/app.git",
        "git@git.example.com-work:shop/app.git",
    ],
    "git.example.com/Shop/App": ["git.example.com:Shop/App"],
    "gitlab.com/scm/shop/app": ["https://gitlab.com/scm/Shop/app"],
    "/srv/Shop/App": ["/srv/Shop/App.git"],
}


@pytest.mark.parametrize(("expected", "urls"), URLS_BY_CANONICAL_ID.items())
def test_spellings_have_one_canonical_id(sandbox, expected, urls):
    marker = sandbox.root / "executed"
    (sandbox.home / ".ssh/conf.d").mkdir(parents=True)
    (sandbox.home / ".ssh/config").write_text(SSH_CONFIG.format(marker=marker))
    included = "Include config\nHost github.com-*\nHostname ssh.github.com\n"
    (sandbox.home / ".ssh/conf.d/github").write_text(included)
    for url in urls:
        assert canonicalize_origin(normalize_remote_url(url, "/")) == expected, url
    assert canonicalize_origin(expected) == expected
    assert not marker.exists()


@pytest.mark.parametrize(
    "url",
    [
        "hg::https://user:SECRET@host.example/x",
        "hg::https://SECRET@host.example:8443/x.git",
        "hg::https://user:SECRET/a?b@host.example/x",
        "gcrypt::hg::ssh://user:SECRET@host.example/x#SECRET",
        "hg::https://host.example/x?user=a@SECRET",
        "https://host.example/x.git?user=a@b.example&token=SECRET",
        "https://host.example/x;token=SECRET",
        "https://user:SECRET#1@host.example/x",
        "user:SECRET@host.example:x",
        "user:SECRET/1@host.example:x",
        "user:SECRET@host.example/x",
        "git@host.example:x.git?token=SECRET",
    ],
)
def test_credentials_are_removed(url):
    repository_id = normalize_remote_url(url, "/")
    assert "secret" not in repository_id.lower()
    assert canonicalize_origin(repository_id) == "host.example/x"
    assert remove_credentials(repository_id) == repository_id


@pytest.mark.parametrize(
    "url",
    [
        "ext::sshpass -p SECRET ssh user@host.example %S x:y",
        "s3::key:SECRET@bucket/x",
        "file://user:SECRET@host.example/x",
        "file:///srv/x?token=SECRET",
    ],
)
def test_credentials_are_removed_from_other_transports(url):
    repository_id = normalize_remote_url(url, "/")
    assert "secret" not in repository_id.lower()
    assert remove_credentials(repository_id) == repository_id


@pytest.mark.parametrize(
    "repository_id",
    ["host/a/b", "hg/:https://host/x", "/home/a@b.example/c#/x", "C:\\a@b\\x", "commit:ab12"],
)
def test_id_without_credentials_is_unchanged(repository_id):
    assert remove_credentials(repository_id) == repository_id
