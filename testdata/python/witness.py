"""Python's own account of its threads and tasks, for tests to hold Cairn's against."""
import asyncio
import collections
import json
import os
import sys
import threading
import time
import types

SCALARS = (type(None), bool, int, float, complex, str, bytes, bytearray, range, types.FunctionType, types.GeneratorType, type)
strict = set()  # Functions in which every local must equal its repr.


def is_plain(value, depth=0):
    """Whether only the interpreter's own code makes the repr."""
    kind = type(value)
    if depth > 5:
        return False
    if kind is dict:
        return all(is_plain(item, depth + 1) for item in value.items())
    if kind in (tuple, list, set, frozenset, collections.deque):
        return all(is_plain(item, depth + 1) for item in value)
    return kind in SCALARS or kind.__repr__ is object.__repr__


def describe(frame):
    code = frame.f_code
    values = {
        name: repr(value) if code.co_name in strict or is_plain(value) else ""
        for name, value in dict(frame.f_locals).items()
        if code.co_flags & 1 or not (name.startswith("__") and name.endswith("__"))
    }
    return {"function": getattr(code, "co_qualname", code.co_name), "file": code.co_filename, "line": frame.f_lineno or 0, "values": values}


def callers(frame):
    while frame:
        yield frame
        frame = frame.f_back


def awaits(task):
    frames, link = [], task.get_coro()
    while hasattr(link, "cr_frame") or hasattr(link, "gi_frame"):
        frames.insert(0, getattr(link, "cr_frame", None) or link.gi_frame)
        link = getattr(link, "cr_await", None) or getattr(link, "gi_yieldfrom", None)
    return frames


def account(loop):
    frames, me = sys._current_frames(), threading.current_thread()
    threads = {t.name: [describe(f) for f in callers(frames[t.ident])] for t in threading.enumerate() if t is not me}
    # From 3.14, all_tasks overlooks those written in Python.
    pending = asyncio.all_tasks(loop) | getattr(asyncio.tasks, "_py_all_tasks", asyncio.all_tasks)(loop) if loop else ()
    tasks = {t.get_name(): [describe(f) for f in awaits(t)] for t in pending}
    return json.dumps({"threads": threads, "tasks": tasks})


def settle():
    """Returns once all other threads are asleep, and have stayed so."""

    def status(task):
        with open(f"/proc/self/task/{task}/status") as file:
            return [line for line in file if line.startswith(("State", "voluntary"))]

    seen = []
    while len(seen) < 3 or seen[-1] != seen[-3] or any("sleeping" not in lines[0] for lines in seen[-1]):
        time.sleep(0.02)
        seen.append([status(t.native_id) for t in threading.enumerate() if t is not threading.current_thread() and t.native_id])


def serve(loop):
    """With CAIRN_TRUTH it writes the account there and dumps core. Else it gives the account when asked, so it disturbs nothing before."""
    settle()
    if "CAIRN_TRUTH" in os.environ:
        with open(os.environ["CAIRN_TRUTH"], "w") as file:
            file.write(account(loop))
        os.abort()
    print("ready", flush=True)
    for _ in sys.stdin:
        print(account(loop), flush=True)


def start(loop=None):
    threading.Thread(target=serve, args=(loop,), name="witness").start()


def spawn(function, *args):
    thread = threading.Thread(target=function, args=args, name=function.__name__, daemon=True)
    thread.start()
    return thread


def park():
    threading.Event().wait()
