from gitmeter.core.hashing import compute_digest


def test_digests_equal_those_in_existing_ledgers():
    assert compute_digest("msg_1:req_1") == -8632494181968009686
    assert compute_digest("\udcff") == -5802075074666902437
