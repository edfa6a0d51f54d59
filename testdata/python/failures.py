"""Crashes and hangs, by the name of a function."""
import asyncio
import ctypes
import faulthandler
import gc
import json
import os
import queue
import sys
import threading
import time

import witness
from witness import park, spawn

accounts, ledger, door = threading.RLock(), threading.RLock(), threading.Lock()


def extension():
    import native

    def save():
        native.crash({"id": 7, "tags": ["a"]})

    native.call_back(save)


def library():
    faulthandler.enable()
    json.dumps(8, default=None), json.loads("8", parse_int=lambda text: ctypes.string_at(int(text), 64))


def fatal():
    import native

    native.give_up("the cache is " + "inconsistent")


def refusal():
    import native

    native.refuse()


def freed():
    import native

    kept, victim = [1, 2], bytes(100)
    native.over_release(victim)


def smashed():
    import native

    native.smash()


def gil():
    import native

    def fill():
        native.mutex_then_gil()

    spawn(fill)
    native.gil_then_mutex()


class Bank:
    def __init__(self):
        self.vault = threading.RLock()

    def audit(self):
        with self.vault:
            pass


def locks():
    both, jobs, bank = threading.Barrier(2), queue.Queue(), Bank()

    def pay():
        with accounts:
            both.wait()
            with ledger:
                pass

    def refund():
        with ledger:
            both.wait()
            with accounts:
                pass

    def first():
        door.acquire()

    def second():
        door.acquire()

    def worker(jobs):
        jobs.get()

    def patient():
        accounts.acquire(timeout=1e6)

    door.acquire()
    for each in (pay, refund, first, second):
        spawn(each)
    spawn(worker, jobs)
    witness.settle()
    spawn(patient)
    with bank.vault:
        auditor = spawn(bank.audit)
        witness.start()
        auditor.join()


def garbage():
    class Cycle:
        def __del__(self):
            park()

    def sweep():
        cycle = Cycle()
        cycle.me = cycle
        del cycle
        gc.collect()

    gc.disable()
    spawn(sweep)
    witness.settle()
    os.abort()


def task():
    async def lines():
        await asyncio.sleep(1e6)
        yield

    async def reader():
        async for _ in lines():
            pass

    async def doomed():
        others = [asyncio.create_task(reader(), name="reader")]
        await asyncio.sleep(0)
        others.append(asyncio.create_task(reader(), name="fresh"))
        os.abort()

    async def main():
        await asyncio.create_task(doomed(), name="doomed")

    asyncio.run(main())


def overflow():
    def descend(level):
        return sorted([level + 1], key=descend)

    sys.setrecursionlimit(10**6)
    descend(0)


def arrays():
    import numpy

    grid = numpy.arange(6, dtype="int32").reshape(2, 3)
    turned, halves, flags = grid.T[::-1], numpy.array([0.1, -2], dtype="float32"), numpy.array([True, False])
    swapped, words, things = numpy.array([258], dtype=">u2"), numpy.array(["ab", "ç"]), numpy.array([None, [1]], dtype=object)
    long, single, scalar, dates = numpy.arange(1e6), numpy.array(1j), numpy.int16(-3), numpy.array(["2024"], dtype="datetime64[D]")
    os.abort()


def large():
    """More than a live snapshot takes, with what the frames need spread through it."""
    ballast = []

    def hold(number, record):
        park()

    async def wait(record):
        await asyncio.sleep(1e6)

    async def main():
        tasks = []
        for number in range(40):
            ballast.append([b"x" * 400 + bytes([n % 256]) for n in range(20000)])
            record = {"number": number, "name": f"record {number}", "parts": [[f"part {number}"]]}
            threading.Thread(target=hold, args=(number, record), name=f"holder-{number}", daemon=True).start()
            tasks.append(asyncio.create_task(wait({"task": f"task {number}"}), name=f"waiter-{number}"))
        await asyncio.sleep(0)
        witness.start(asyncio.get_running_loop())
        await tasks[0]

    asyncio.run(main())


globals()[sys.argv[1]]()
