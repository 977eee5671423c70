import pytest

from shotgun_dist.corpus.redaction import redact, shown_url


@pytest.mark.parametrize("user", ["", "token@", "ann:word@", "ann:wo@rd@", "ann:wo/rd@", "ann@example.org:word@"])
@pytest.mark.parametrize("place", ["example.org/a.jsonl", "example.org:8000/@ann/a.jsonl", "[::1]:8000/@ann/a.jsonl"])
def test_a_url_loses_its_credentials_and_nothing_else(user, place):
    url = f"https://{user}{place}"
    assert shown_url(url) == f"https://{place}"
    assert redact(f"404 for {url}?key=secret", {}) == f"404 for https://{place}"
    assert redact(f"404 for {url}?Zm9vYmFyLXRva2VuLTEyMw", {}) == f"404 for https://{place}"


def test_a_container_is_no_credential():
    url = "abfs://news@account.dfs.core.windows.net/a.jsonl"
    assert shown_url(url) == url
