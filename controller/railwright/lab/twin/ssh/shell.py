"""Simulates a shell and the few Debian programs that Railwright runs. It starts no process."""

import asyncio
from dataclasses import replace
from functools import partial

from railwright.lab.twin.ssh import utilities
from railwright.lab.twin.ssh.machine import Machine, Process
from railwright.lab.twin.ssh.syntax import BadSyntax, Command, expand, parse

_SONIC = {
    "config": utilities.config,
    "ip": utilities.ip,
    "sonic-cfggen": utilities.cfggen,
    "sonic-clear": utilities.clear,
    "sonic-db-cli": utilities.db_cli,
    "sonic-db-dump": utilities.db_dump,
    "vtysh": utilities.vtysh,
}


class Shell:
    def __init__(self, machine: Machine) -> None:
        self.status = 0
        self.exited = False
        self._machine = machine

    async def run(self, script: str, process: Process) -> int:
        try:
            commands = parse(script)
        except BadSyntax as error:
            process.err(f"-bash: syntax error near unexpected token `{error}'\n")
            commands, self.status = [], 2
        piped: list[str] = []
        skipping = False
        for command, following in zip(commands, [*commands[1:], None], strict=False):
            if command.after != "|":
                skipping = command.after == ("&&" if self.status else "||")
            if skipping or self.exited:
                continue
            own = replace(process, input="".join(piped))
            piped = []
            if following and following.after == "|":
                own = replace(own, out=piped.append)
            try:
                arguments = [expand(word, self.status) for word in command.words]
                self.status = await self._execute(arguments, self._redirected(command, own))
            except FileNotFoundError as error:
                process.err(f"{command.words[0]}: {error.filename}: {error.strerror}\n")
                self.status = 1
        return self.status

    def _redirected(self, command: Command, process: Process) -> Process:
        for operator, word in command.redirections:
            path = expand(word, self.status)
            if operator == "<":
                process = replace(process, input=self._machine.read(path).decode())
            elif operator == ">":
                self._machine.write(path, b"")
                process = replace(process, out=partial(self._append, path))
            else:
                process = replace(process, err=process.out)
        return process

    def _append(self, path: str, text: str) -> None:
        if path in self._machine.files:
            self._machine.files[path] += text.encode()

    async def _execute(self, arguments: list[str], process: Process) -> int:
        machine = self._machine
        machine.commands.append(arguments)
        match arguments:
            case ["true"]:
                pass
            case ["echo", *words]:
                process.out(" ".join(words) + "\n")
            case ["cat", path]:
                process.out(machine.read(path).decode(errors="replace"))
            case ["grep", "-qxF", line]:
                return int(line not in process.input.splitlines())
            case ["rm", "-rf", path]:
                machine.remove(path)
            case ["exit", *status] if len(status) < 2 and all(map(str.isdecimal, status)):
                self.exited = True
                return int(status[0]) if status else self.status
            case ["sh", path]:
                return await Shell(machine).run(machine.read(path).decode(), process)
            case ["sudo", "-n", "rvtysh", *rest]:  # sudoers allows it to every account.
                return await utilities.vtysh(machine, rest, process)
            case ["sudo", "-n", _, *_] if not machine.may_sudo:
                process.err("sudo: a password is required\n")
                return 1
            case ["sudo", "-n", name, *rest] | ["sudo", name, *rest] if machine.may_sudo:
                return await self._execute([name, *rest], replace(process, root=True))
            case ["setsid", "-f", "-w", name, *rest]:
                # In its own session, the command outlives the terminal.
                return await asyncio.shield(machine.spawn(self._execute([name, *rest], process)))
            case ["flock", "-w", seconds, "-E", busy, path, name, *rest]:
                lock = machine.locks[path]
                try:
                    await asyncio.wait_for(lock.acquire(), float(seconds))
                except TimeoutError:
                    return int(busy)
                try:
                    return await self._execute([name, *rest], process)
                finally:
                    lock.release()
            case [name, *rest] if name in _SONIC:
                return await _SONIC[name](machine, rest, process)
            case _:
                process.err(f"-bash: {arguments[0]}: command not found\n")
                return 127
        return 0
