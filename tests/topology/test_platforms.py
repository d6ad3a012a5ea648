from railwright.api.kinds import Resources
from railwright.topology.platforms import INTENTS, built_in, by_hwsku


def test_each_built_in_platform_is_found_by_its_hwsku_and_by_no_other_spelling():
    known = by_hwsku(Resources())
    assert len(known) == len([*(INTENTS / "platforms").iterdir()])
    for hwsku, spec in built_in().items():
        assert known.get(hwsku) is spec, f"name its file {hwsku.lower()}.yaml"
        assert hwsku.swapcase() not in known
