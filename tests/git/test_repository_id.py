import pytest

from gitmeter.git.repository_id import normalize_remote_url


@pytest.mark.parametrize(
    "url",
    [
        "https://user:p@ss@Example.invalid:8443/acme/app.git",
        "ssh://git@example.invalid:22/acme/app/",
        "git@example.invalid:acme/app.git",
        "example.invalid:/acme/app",
        "https://example.invalid/acme/app.git?token=secret",
    ],
)
def test_equivalent_urls_normalize_to_host_and_path(url):
    assert normalize_remote_url(url, "/") == "example.invalid/acme/app"
