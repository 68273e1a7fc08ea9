from discrepant.core.names import names, split_names


def test_one_text_is_split_and_a_list_is_not():
    assert names("a, max(b, c),`d, e`") == ["a", "max(b, c)", "`d, e`"]
    assert names(["Load, kN"]) == ["Load, kN"]
    assert names(None) == names("") == []


def test_a_known_name_keeps_its_comma():
    assert split_names(["Load, kN", "a,b"], whole={"Load, kN"}) == ["Load, kN", "a", "b"]
