"""Stand-ins for mlnx_qos, dcb and ethtool, which print and refuse as the real ones do.

Each NIC's state is a file in $STAND_IN. Every write is logged there.
"""

import os
import sys

ROOT = os.environ["STAND_IN"]


def pairs(items):
    return "".join(f"{key}:{value} " for key, value in items)


def ethtool(nic, args):
    if args[0] == "-A":
        assert args[2::2] == ["rx", "tx"]
        nic["pause"] = args[3::2]
        return
    rx, tx = nic["pause"]
    print(f"Pause parameters for {args[1]}:\nAutonegotiate:\toff\nRX:\t\t{rx}\nTX:\t\t{tx}")
    print("RX negotiated:\ton\nTX negotiated:\ton\n")


def mlnx_qos(nic, args):
    match args[2:]:
        case ["--dcbx", "os"]:
            nic["dcbx"] = "OS"
        case ["--trust", "dscp"]:
            nic["dscp-prio"] = nic["dscp-prio"] or [(dscp, dscp >> 3) for dscp in range(64)]
        case ["--dscp2prio", change] if change.startswith("set,"):
            dscp, priority = map(int, change.split(",")[1:])
            nic["dscp-prio"] = [e for e in nic["dscp-prio"] if e[0] != dscp] + [(dscp, priority)]
        case ["--pfc", bits]:
            if len(bits.split(",")) != 8:
                sys.exit("pfc list must have 8 items")
            nic["prio-pfc"] = [["off", "on"][int(bit)] for bit in bits.split(",")]
        case [_, *_]:
            sys.exit("Bad arguments")
    print(f"DCBX mode: {nic['dcbx']} controlled")
    print(f"Priority trust state: {'dscp' if nic['dscp-prio'] else 'pcp'}")
    if nic["dscp-prio"]:
        print("dscp2prio mapping:")
    for priority in range(8):
        text = "".join(f"{d:02}," for d, p in reversed(nic["dscp-prio"]) if p == priority)
        for start in range(0, len(text), 24):
            print(f"\tprio:{priority} dscp:{text[start : start + 24]}")
    print("Receive buffer size (bytes): 19872,220896,0,0,0,0,0,0,max_buffer_size=4151520")
    print("Cable len: 7\nPFC configuration:\n\tpriority    0   1   2   3   4   5   6   7")
    print("\tenabled     " + "".join(f"{int(state == 'on')}   " for state in nic["prio-pfc"]))
    print("\tbuffer      0   0   0   1   0   0   0   0   ")
    print("tc: 0 ratelimit: unlimited, tsa: vendor\n\t priority:  1")


def dcb(nic, args):
    numeric = args[0] == "-N"
    kind, verb, _, _, field, *words = args[numeric:]
    if kind == "app" and verb == "show":
        names = {} if numeric or field != "dscp-prio" else {26: "AF31", 48: "CS6"}
        if nic[field]:
            print(field, pairs((names.get(key, key), value) for key, value in sorted(nic[field])))
    elif kind == "app":
        if verb == "flush" and field not in ("ethtype-prio", "default-prio", "dscp-prio"):
            sys.exit(f'What is "{field}"?')
        added = [tuple(map(int, word.split(":"))) for word in words]
        if verb == "add" and {*added} & {*nic[field]}:
            sys.exit("Attribute write: File exists")
        kept = [entry for entry in nic[field] if verb == "add" or entry[0] not in dict(added)]
        nic[field] = [] if verb == "flush" else kept + added
    elif verb == "show":
        print(field, pairs(enumerate(nic[field])))
    else:
        queues = list(nic["prio-tc"])
        for word in words:
            key, colon, value = word.partition(":")
            if not colon:
                field = word
            for index in (range(8) if key == "all" else [int(key)]) if colon else ():
                nic[field][index] = value
        if (total := sum(map(int, nic["tc-bw"]))) != 100:
            sys.exit(f"Bandwidth percentages in tc-bw sum to {total}%, expected 100%")
        is_starving = ("ets", "0") in zip(nic["tc-tsa"], nic["tc-bw"], strict=True)
        if kind == "ets" and is_starving:
            sys.exit("Attribute write: Invalid argument")
        nic["remapped under PFC"] |= queues != nic["prio-tc"] and "on" in nic["prio-pfc"]


def main(tool, *args):
    args = list(args)
    path = f"{ROOT}/state/{args[args.index('dev') + 1] if tool == 'dcb' else args[1]}"
    with open(path) as file:  # noqa: PTH123
        nic = eval(file.read())  # Importing json would double the time of each run.
    writes = {"dcb": "show" not in args, "ethtool": args[0] == "-A", "mlnx_qos": len(args) > 2}[
        tool
    ]
    if writes:
        with open(f"{ROOT}/writes", "a") as log:  # noqa: PTH123
            print(tool, *args, file=log)
        if nic["refuses"] in args:
            sys.exit("Attribute write: Invalid argument")
    globals()[tool](nic, args)
    if writes:
        with open(path, "w") as file:  # noqa: PTH123
            file.write(repr(nic))


main(*sys.argv[1:])
