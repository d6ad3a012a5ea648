"""Stand-ins for containerlab, docker and ssh: executables that hand their arguments to the test.

They take only the flags and forms that the real ones do, as of containerlab 0.79. Switches are
twins, and hosts know only `ip` and `ping`.
"""

import argparse
import asyncio
import base64
import io
import json
import os
import re
import shlex
import shutil
import tarfile
from ipaddress import ip_address, ip_interface, ip_network
from pathlib import Path

import yaml

from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.lab.twin.ssh.machine import Machine, Process
from railwright.lab.twin.ssh.shell import Shell

RELAY = """#!{bash}
exec 3<>/dev/tcp/127.0.0.1/{port}
printf '%s\\0' "${{0##*/}}" "$@" >&3
printf '\\1' >&3
if [ "$1 $2" = "cp -" ]; then {base64} >&3; fi
printf '\\1' >&3
IFS= read -r -d '' -u 3 answer
eval "$answer"
"""
FACTORY = {
    "INTERFACE": {"Ethernet0": {}, "Ethernet0|10.0.0.0/31": {}},
    "PORT": {"Ethernet0": {"lanes": "25,26,27,28", "speed": "40000", "admin_status": "up"}},
}


class Failure(Exception):
    def __init__(self, message, status=1):
        super().__init__(message)
        self.status = status


class Parser(argparse.ArgumentParser):
    def __init__(self, **options):
        super().__init__(**options | {"allow_abbrev": False})

    def error(self, message):
        raise Failure(f"Error: {message}")


def containerlab_parser():
    parser = Parser()
    commands = parser.add_subparsers(dest="command", required=True)
    deploy, inspect, destroy = map(commands.add_parser, ("deploy", "inspect", "destroy"))
    for command in (deploy, inspect, destroy):
        command.add_argument("-t", "--topo")
        command.add_argument("--name")
    deploy.add_argument("-c", "--reconfigure", action="store_true")
    deploy.add_argument("--skip-post-deploy", action="store_true")
    deploy.add_argument("-f", "--format", choices=["table", "json"], default="table")
    inspect.add_argument("-f", "--format", choices=["table", "json", "csv"], default="table")
    destroy.add_argument("-c", "--cleanup", action="store_true")
    return parser


def expanded(path):
    """containerlab reads a file as a Go template, and expands variables in it."""
    text = re.sub(
        r"\$\{?(\w+)\}?", lambda found: os.environ.get(found[1], found[0]), path.read_text()
    )
    if "{{" in text:
        raise Failure(f"ERROR template: {path.name}: function not defined")
    return text


class Host:
    def __init__(self):
        self.cables, self.addresses, self.routes = {}, {}, []

    def ip(self, words):
        match words[1:] if words[0] == "-6" else words:
            case [*_, "dev", device] | [*_, "dev", device, _, _] if device not in self.cables:
                raise Failure(f'Cannot find device "{device}"')
            case ["address", "add", address, "dev", device] if address not in self.addresses:
                self.addresses[address] = device
            case ["address", "del", address, "dev", device] if (
                self.addresses.get(address) == device
            ):
                del self.addresses[address]
                self.routes = [r for r in self.routes if r[2] != address.partition("/")[0]]
            case ["rule", "add", "from", _, "table", _]:
                pass
            case ["route", "add" | "replace", prefix, "via", gateway, *rest]:
                options = dict(zip(rest[::2], rest[1::2], strict=True))
                own = (a for a, device in self.addresses.items() if device == options["dev"])
                if not any(ip_address(gateway) in ip_interface(a).network for a in own):
                    raise Failure("Error: Nexthop has invalid gateway.", 2)
                if prefix != "default":
                    self.routes.append((ip_network(prefix), options["dev"], options.get("src")))
            case _:
                raise Failure("RTNETLINK answers: Invalid argument", 2)

    def has(self, ip):
        return any(address.partition("/")[0] == ip for address in self.addresses)

    def sends(self, source, target):
        devices = (device for prefix, device, _ in self.routes if ip_address(target) in prefix)
        twin, port = self.cables.get(next(devices, None), (None, None))
        is_let_in = bool(twin) and twin.hear(port, source) and twin.send(port, target)
        return is_let_in and bool(twin.asic.next_hops(port, target))


class Tools:
    def __init__(self, folder):
        self.folder, self.calls = folder, []
        self.images = {"docker-sonic-vs:202605", "vrnetlab/sonic_sonic-vs:202605"}
        self.containers, self.machines, self.hosts = {}, {}, {}
        self.twins = {}
        """By switch. A test puts here those that it serves over gNMI."""
        self.on_deploy = lambda: None
        self.looks_until_booted = 2
        self._startup, self._crashes = {}, []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._answer, "127.0.0.1", 0, limit=1 << 24)
        port = self._server.sockets[0].getsockname()[1]
        script = RELAY.format(bash=shutil.which("bash"), base64=shutil.which("base64"), port=port)
        for name in ("containerlab", "docker", "ssh"):
            (self.folder / name).write_text(script)
            (self.folder / name).chmod(0o755)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        assert not self._crashes

    async def _answer(self, reader, writer):
        program, *words = (await reader.readuntil(b"\1")).decode().split("\0")[:-1]
        given = base64.b64decode((await reader.readuntil(b"\1"))[:-1])
        self.calls.append([program, *words])
        try:
            answer = f"printf %s {shlex.quote(await getattr(self, program)(words, given))}"
        except Failure as failure:
            answer = f"echo {shlex.quote(str(failure))} >&2; exit {failure.status}"
        except Exception as crash:
            self._crashes.append(crash)
            answer = "exit 99"
        writer.write(answer.encode() + b"\0")
        writer.close()

    async def containerlab(self, words, _):
        options = containerlab_parser().parse_args(words)
        if options.command == "inspect" and not options.topo:
            return self._inspect(options)
        path = Path(options.topo).absolute()
        lab = yaml.safe_load(expanded(path))
        names = {node: f"clab-{lab['name']}-{node}" for node in lab["topology"]["nodes"]}
        if options.command == "deploy":
            self._deploy(path, lab, names)
            # That step starts a container's daemons, and gives a VM five minutes to take SSH keys.
            is_vm = "sonic-vm" in lab["topology"]["kinds"]
            assert is_vm or not options.skip_post_deploy, "nothing would start supervisord"
            if is_vm and self.looks_until_booted and not options.skip_post_deploy:
                raise Failure("ERROR post-deploy: timed out waiting for node to become healthy")
        elif options.command == "destroy":
            for name in names.values():
                for kept in (self.containers, self.machines, self.hosts):
                    kept.pop(name, None)
        elif names.values() - self.containers.keys():
            raise Failure("failed to list containers based on topology: containers not found")
        return "a table\n"

    def _inspect(self, options):
        rows = [row for row in self.containers.values() if row["lab_name"] == options.name]
        self.looks_until_booted -= bool(rows)
        for row in rows:
            if row["kind"] == "sonic-vm":
                row["status"] = "healthy" if self.looks_until_booted < 0 else "health: starting"
        return json.dumps({options.name: rows} if rows else {}) if options.format == "json" else ""

    def _deploy(self, path, lab, names):
        topology = lab["topology"]
        ends = [end for link in topology["links"] for end in link["endpoints"]]
        for end in ends:
            node, interface = end.split(":")
            if (
                ends.count(end) > 1
                or node not in names
                or not re.fullmatch(r"eth[1-9]\d*", interface)
            ):
                raise Failure(f"ERROR bad or duplicate endpoint {end}")
        nodes = {n: topology["kinds"][own["kind"]] | own for n, own in topology["nodes"].items()}
        for node, settings in nodes.items():
            if (
                settings.get("image-pull-policy") == "Never"
                and settings["image"] not in self.images
            ):
                raise Failure(f"ERROR image {settings['image']} not found locally")
            if settings["kind"] == "linux":
                self.hosts[names[node]] = Host()
            else:
                ports = [port_of(end) for end in ends if end.startswith(f"{node}:")]
                self._boot(path.parent, node, names[node], settings, ports)
            self.containers[names[node]] = {
                "lab_name": lab["name"],
                "absLabPath": str(path),
                "name": names[node],
                "kind": settings["kind"],
                "state": "running",
                "status": "Up 3 seconds",
                "ipv4_address": "127.0.0.1/22",
            }
        for near, far in (link["endpoints"] for link in topology["links"]):
            node, interface = far.split(":")
            if host := self.hosts.get(names[node]):
                host.cables[interface] = self.twins[near.split(":")[0]], port_of(near)
        for node, settings in nodes.items():
            for command in settings.get("exec", ()):
                self.hosts[names[node]].ip(shlex.split(command)[1:])
        self.on_deploy()

    def _boot(self, folder, node, name, settings, ports):
        if settings["kind"] == "sonic-vm":
            startup = json.loads(expanded(folder / settings["startup-config"]))
            self._startup[name] = self.twins[node], startup
            merged = {table: FACTORY.get(table, {}) | rows for table, rows in startup.items()}
            self.twins[node].saved = merged
            self.twins[node].restart()
            return
        # It ignores startup-config, and reads the file only if that is in place before it starts.
        source, mounted, *_ = settings["binds"][0].split(":")
        copy = {"phase": "on-enter", "command": f"cp {mounted} /etc/sonic/config_db.json"}
        if not (folder / source).is_file():
            raise Failure(f"ERROR failed to verify bind path: stat {source}: no such file")
        is_copied = copy in settings["stages"]["configure"]["exec"]
        config = json.loads((folder / source).read_text()) if is_copied else FACTORY
        # start.sh merges the file over these.
        defaults = {"switch_type": "switch", "buffer_model": "traditional"}
        metadata = defaults | config.get("DEVICE_METADATA", {}).get("localhost", {})
        config = config | {"DEVICE_METADATA": {"localhost": metadata}}
        assert set(config["PORT"]) <= set(ports), "orchagent has no lanes for an uncabled port"
        self.twins[node] = TwinSwitch(node, config, settings["image"].rpartition(":")[2])
        self.machines[name] = Machine(TwinServer([self.twins[node]]).cards[node], {})
        self.machines[name].may_sudo = False

    async def docker(self, words, given):
        match words:
            case ["image", "inspect", "--", image]:
                if image not in self.images:
                    raise Failure(f"Error response from daemon: No such image: {image}")
                return "[{}]"
            case ["cp", "-", place] if (name := place.partition(":")[0]) in self.machines:
                machine, parent = self.machines[name], place.partition(":")[2]
                with tarfile.open(fileobj=io.BytesIO(given)) as archive:
                    for member in archive:
                        if member.isdir():
                            machine.folders[f"{parent}/{member.name}"] = member.mode
                        else:
                            machine.write(
                                f"{parent}/{member.name}", archive.extractfile(member).read()
                            )
                return ""
            case ["exec", name, *command] if name in self.machines:
                printed = []
                process = Process(printed.append, printed.append, root=True)
                if status := await Shell(self.machines[name]).run(shlex.join(command), process):
                    raise Failure("".join(printed), status)
                return "".join(printed)
            case ["exec", name, *command] if name in self.hosts:
                return self._on_host(self.hosts[name], command)
            case ["exec", name, "sshpass", "-p", "admin", "ssh", *_, "admin@localhost", script]:
                if self.containers[name]["status"] != "healthy":
                    raise Failure("kex_exchange_identification: Connection reset by peer", 255)
                assert "config reload -y" in script
                twin, twin.saved = self._startup[name]
                twin.restart()
                return ""
            case ["exec", name, *_] | ["cp", "-", name]:
                raise Failure(f"Error response from daemon: No such container: {name}")
        raise Failure("docker: unknown command", 125)

    async def ssh(self, words, _):
        match words:
            case ["-o", "BatchMode=yes", "--", name, line] if name in self.hosts:
                match shlex.split(line):
                    case ["sudo", "-n", *command]:
                        return self._on_host(self.hosts[name], command)
        raise Failure("ssh: Could not resolve hostname", 255)

    def _on_host(self, host, command):
        match command:
            case ["ip", *words]:
                host.ip(words)
                return ""
            case ["ping", "-c", count, "-i", _, "-W", _, "-I", source, target] if host.has(source):
                far = next((other for other in self.hosts.values() if other.has(target)), None)
                if far is host or (
                    far and host.sends(source, target) and far.sends(target, source)
                ):
                    return f"{count} packets transmitted, {count} received, 0% packet loss"
                raise Failure(f"{count} packets transmitted, 0 received, 100% packet loss")
        raise Failure("ping: bind: Address not available", 2)


def port_of(end):
    return f"Ethernet{4 * (int(end.partition(':eth')[2]) - 1)}"
