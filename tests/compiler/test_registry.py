import os
import shutil
import subprocess
import sys
from pathlib import Path

import railwright
from railwright.api.fabric import FabricSpec
from railwright.api.switch import SwitchSpec
from railwright.compiler.registry import FEATURES, listed_stages

SAMPLE = Path(__file__).parent / "new_feature"


def test_a_new_feature_takes_one_module_and_one_registry_entry(tmp_path):
    compiler = (
        shutil.copytree(Path(railwright.__file__).parent, tmp_path / "railwright") / "compiler"
    )
    shutil.copy(SAMPLE / "snmp.py", compiler / "features")
    registry = compiler / "registry.py"
    source = registry.read_text().replace("    TEMPLATES,", "    SNMP,\n    TEMPLATES,")
    registry.write_text(f"from railwright.compiler.features.snmp import SNMP\n{source}")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", SAMPLE / "checks.py"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr


def test_released_stages_keep_their_names_and_order():
    first = ["qos", "counters", "hashing", "ecmp", "trimming", "dialects"]
    applied = [*first, "underlay", "macsec", "logins", "overlays"]
    listed = [*first, "macsec", "underlay", "overlays", "logins"]
    assert [feature.stage for feature in FEATURES if feature.stage in applied] == applied
    assert [stage for stage in listed_stages() if stage in listed] == listed


def test_each_feature_is_declared_consistently():
    assert len({feature.stage for feature in FEATURES}) == len(FEATURES)
    assert FEATURES[-1].stage == "overlays"
    for feature in FEATURES:
        assert {*feature.fabric_fields} <= FabricSpec.model_fields.keys(), feature.stage
        assert {*feature.switch_fields} <= SwitchSpec.model_fields.keys(), feature.stage
        assert bool(feature.tables) == bool(feature.setting), feature.stage
