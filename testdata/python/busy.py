"""Calls in every way, without end. First it traces itself, and so can tell which calls and lines are possible."""
import json
import sys


class Node:
    def __init__(self, tag):
        self.tag = tag

    def __getitem__(self, tag):
        return leaf("leaf")

    @property
    def size(self):
        return leaf("leaf")

    def __del__(self):
        leaf("leaf")


def leaf(tag):
    return 1


def wide(tag, a=1, b=2, *rest, **options):
    c = d = e = f = [a, b]
    return leaf("leaf") + len([leaf("leaf") for _ in c])


def closing(tag):
    def inner(tag):
        return wide("wide", kept)

    kept = 3
    return inner("inner")


def produce(tag):
    yield leaf("leaf")
    yield wide("wide")


def relay(tag):
    yield from produce("produce")


async def sleeper(tag):
    return leaf("leaf")


async def waiter(tag):
    await sleeper("sleeper")


def failing(tag):
    raise KeyError(leaf("leaf"))


def descend(tag, depth):
    return descend("descend", depth - 1) if depth else sorted(["leaf", "leaf"], key=leaf)


def turn(tag):
    Node("__init__")["__getitem__"]
    Node("__init__").size
    closing("closing")
    for _ in relay("relay"):
        wide("wide", 1, 2, 3, x=4)
    sum(produce("produce"))
    list(map(closing, ["closing"]))
    try:
        waiter("waiter").send(None)
    except StopIteration:
        pass
    try:
        failing("failing")
    except KeyError:
        descend("descend", 3)


def main(turns):
    while turns:
        turn("turn")
        turns -= 1


def trace(frame, event, _):
    if event == "call" and frame.f_back.f_code.co_filename == __file__:
        calls.add(f"{frame.f_back.f_code.co_name}:{frame.f_back.f_lineno} {frame.f_code.co_name}")
    lines.add(f"{frame.f_code.co_name}:{frame.f_lineno}")
    return trace


calls, lines = set(), set()
for turns in (2, 2000, -1):  # The second round gets the bytecode specialised.
    sys.settrace(trace if turns == 2 else None)
    if turns < 0:
        with open(sys.argv[1], "w") as file:
            json.dump({"calls": list(calls), "lines": list(lines)}, file)
        print("ready", flush=True)
    main(turns)
