from gitmeter.consent.signing_key import derive_key


def test_derived_key_equals_that_of_existing_statements():
    assert derive_key(bytes(range(32)), "statement x").hex().startswith("2331604eadd075da")
