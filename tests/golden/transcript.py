"""Runs offline commands on editable resources, and records what they print and write."""

import copy
import json
from pathlib import Path

import yaml
from typer.testing import CliRunner

from railwright.cli.main import app
from tests.golden import compact

ROOT = Path(__file__).parents[2]
FACTORY_TABLES = "BUFFER_POOL BUFFER_PROFILE DEVICE_METADATA PFC_WD PORT SYSTEM_PORT"


def invoke(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False, prog_name="railwright")


def merge(target, patch):
    """Applies a JSON merge patch in place."""
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = copy.deepcopy(value)


class Transcript:
    """Works in the current folder. Each command reads `resources` as they are at that moment.

    `plan` and `verify` always get `--current`, so that no command connects to a switch.
    """

    def __init__(self):
        self.resources = []
        self._lines = []

    def __str__(self):
        return "\n".join(self._lines).lstrip() + "\n"

    def load(self, *folders):
        for folder in folders:
            for path in sorted(ROOT.glob(f"{folder}/**/*.yaml")) or [ROOT / folder]:
                self.resources += filter(None, yaml.safe_load_all(path.read_text()))

    def find(self, kind, name=None):
        found = [
            resource
            for resource in self.resources
            if resource["kind"] == kind and name in (None, resource["metadata"]["name"])
        ]
        assert found, (kind, name)
        return found

    def edit(self, kind, name=None, /, **spec):
        for resource in self.find(kind, name):
            merge(resource["spec"], spec)

    def remove(self, kind, name=None):
        found = self.find(kind, name)
        self.resources = [resource for resource in self.resources if resource not in found]

    def prepare(self, out, options=""):
        """Renders a folder for later commands, and records nothing."""
        result = self._invoke(f"render --out {out} {options}")
        assert result.exit_code == 0, result.output

    def prepare_factory(self, out):
        """Writes the switches as they are shipped: ports, stock buffers and metadata."""
        self.prepare(out)
        self.edit_config(out, "*", _strip_to_factory)

    def edit_config(self, folder, switch, change):
        """Applies a merge patch or a function to one switch's file, or to all with `*`."""
        paths = list(Path(folder).glob(f"{switch}.json"))
        assert paths
        for path in paths:
            config = _read(path)
            change(config) if callable(change) else merge(config, change)
            path.write_text(json.dumps(config))

    def render(self, out, *, against, current=None):
        """Records each file's digest, and how one switch per role differs from `against`."""
        result = self._run(f"render --out {out}" + (f" --current {current}" if current else ""))
        self._lines += result.stdout.splitlines()
        paths = sorted(Path(out).glob("*.json"))
        self._lines += [f"{compact.sha256(path.read_bytes())}  {path.name}" for path in paths]
        for path in paths:
            if path.stem in self._one_per_role():
                self._lines.append(f"{path.stem}, compared with {against}:")
                lines = compact.config_lines(_read(path), _read(Path(against, path.name)))
                self._lines += [f"  {line}" for line in lines] or ["  the same"]
        return result.exit_code

    def plan(self, current, *, patches=True):
        """Records the JSON plan. `patches` adds the operations of one switch per role."""
        result = self._run(f"plan --current {current} -o json")
        self._lines.append(f"{compact.sha256(result.stdout.encode())}  standard output")
        shown = self._one_per_role() if patches else ()
        self._lines += compact.plan_lines(json.loads(result.stdout), shown)

    def plan_text(self, current):
        self._lines += self._run(f"plan --current {current}").stdout.splitlines()

    def verify(self, current):
        self._lines += self._run(f"verify --current {current}").stdout.splitlines()
        result = self._run(f"verify --current {current} -o json")
        self._lines += compact.document_lines(json.loads(result.stdout))

    def _one_per_role(self):
        first = {}
        for switch in self.find("Switch"):
            spec = switch["spec"]
            first.setdefault((spec["fabric"], spec["role"]), switch["metadata"]["name"])
        return set(first.values())

    def _run(self, line):
        result = self._invoke(line)
        self._lines += ["", f"$ railwright {line}  # exits with {result.exit_code}"]
        self._lines += [f"stderr: {line}" for line in result.stderr.splitlines()]
        return result

    def _invoke(self, line):
        documents = (json.dumps(resource) for resource in self.resources)
        Path("resources.yaml").write_text("\n---\n".join(documents))
        return invoke(f"{line} -f resources.yaml")


def _read(path):
    return json.loads(path.read_text())


def _strip_to_factory(config):
    for table in {*config} - {*FACTORY_TABLES.split()}:
        del config[table]
    profiles = config["BUFFER_PROFILE"]
    stock = {name: profiles[name] for name in profiles if not name.startswith("RW_")}
    # A Set cannot create this table, so without any profile the plan would only ask for a reload.
    config["BUFFER_PROFILE"] = stock or {"ingress_lossy_profile": profiles["RW_INGRESS_LOSSY"]}
    config["PFC_WD"] = {"GLOBAL": {"POLL_INTERVAL": "200"}}
