"""Threads and tasks that stand in every sort of frame, with every sort of value."""
import asyncio
import collections
import dataclasses
import datetime
import enum
import fractions
import os
import pathlib
import sys
import threading
import time
import types
import typing
import uuid

import witness
from witness import park, spawn

RATE = 0.2
witness.strict.update(["numbers", "texts", "containers", "classes", "library", "checkout"])


class Colour(enum.Enum):
    RED = 1
    GREEN = "g"


class Level(enum.IntEnum):
    HIGH = 3


class Access(enum.Flag):
    READ = 4


@dataclasses.dataclass
class Order:
    number: int
    lines: list
    secret: str = dataclasses.field(default="hidden", repr=False)
    count: typing.ClassVar[int] = 0
    note: str = "for Zoë"


Point = collections.namedtuple("Point", "x y")


class Cart:
    currency = "EUR"

    def __init__(self, owner):
        self.owner = owner
        self.lines = [("tea", 450), ("rice", 320.5)]
        self.__pin = 1234

    @property
    def weight(self):
        return 1

    def total(self, discount, *extras, rounding=2, **options):
        cell = [discount]
        return (lambda: [park() for item in cell if discount])()


class Slotted:
    __slots__ = ("x", "y", "unset")


class Both(Slotted):
    pass


class Stack(list):
    pass


class Name(str):
    pass


class Tags(set):
    pass


class Count(int):
    pass


class Pair(tuple):
    pass


class Custom(dict):
    def __repr__(self):
        return "its own"

    def __getitem__(self, key):
        return 0


class Refused(Exception):
    pass


def numbers():
    zero, small, negative, digit, wide = 0, 42, -7, 2**30, -(2**64)
    huge, yes, no, nothing, dots = 3**700, True, False, None, ...
    tenth, whole, large, tiny, edge = 0.1, 100.0, 1e16, 1e-5, 0.0001
    infinite, undefined, minus, largest = float("-inf"), float("nan"), -0.0, sys.float_info.max
    imaginary, mixed, odd = 2j, 1.5 - 2j, complex(-0.0, float("nan"))
    park()


def texts():
    empty, plain, latin, greek, emoji = "", "tea", "Zoë\xa0\xad", "αβγ\u200b", "🙂\U000e0001"
    quotes, both, escapes, surrogate = "it's", "'\"", "a\tb\n\\\x00\x1b\x7f", "\udc80"
    raw, mutable, named, long = b"\x00\xff'a", bytearray(b"it's"), Name("näme"), "x" * 5000
    park()


def containers():
    none, one, nested = (), (1,), [1, (2, [3]), {"a": None}]
    holes = {n: str(n) for n in range(8)}
    del holes[0], holes[5]
    keys = {"a": 1, (1, 2): 2, 3.5: 3, b"k": 4, None: 5, Colour.RED: 6}
    members, frozen, bare, tags = {1, 2, 3, 40}, frozenset("a"), set(), Tags([1])
    members.discard(2)
    queue, bounded = collections.deque(range(1000)), collections.deque("ab", maxlen=3)
    queue.rotate(70)
    ordered = collections.OrderedDict(a=1, b=2, c=3)
    ordered.move_to_end("a")
    default, counts = collections.defaultdict(list, k=[1]), collections.Counter("abbccc")
    ring, itself = [1], {}
    ring.append(ring)
    itself["me"] = (itself,)
    many, table, crowd = list(range(100000)), {f"k{n}": n for n in range(70000)}, set(range(5000))
    del table["k5"]
    span, stepped, cut, proxy = range(5), range(1, 9, 2), slice(1, None), types.MappingProxyType({"a": 1})
    park()


def classes():
    colour, level, access, point, order = Colour.GREEN, Level.HIGH, Access.READ, Point(1, "y"), Order(7, [("tea", 450)])
    cart, reordered, opened, replaced, crowded = (Cart(owner) for owner in "abcde")
    del reordered.owner
    reordered.owner = "again"
    opened.__dict__["extra"] = 1
    replaced.__dict__ = {"only": 2}
    for n in range(40):
        setattr(crowded, f"a{n}", n)
    shared = opened.__dict__
    slotted, both, stack, count, pair = Slotted(), Both(), Stack([1, 2]), Count(2**40), Pair((1, 2, 3))
    slotted.x, slotted.y, both.x, both.z, stack.label, count.unit, pair.side = 1, [2], 3, 4, "top", "kg", "left"
    error, failed = Refused("no", 3), OSError(2, "gone")
    error.code = 403
    function, kind, builtin, method, bound = classes, Cart, len, cart.total, [].append
    module, native, enumeration, generator, code = collections, sys, Colour, (n for n in "ab"), classes.__code__
    namespace, thing = types.SimpleNamespace(a=1, b="c"), object()
    park()


def library():
    day, moment = datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 13, 5, 0, 70, datetime.timezone.utc)
    noon, span, zone = datetime.time(12, 0, 9), datetime.timedelta(-1, 5), datetime.timezone(datetime.timedelta(hours=1), "CET")
    third, identity, path = fractions.Fraction(1, 3), uuid.UUID(int=2**100 + 5), pathlib.Path("/srv", "./shop") / "a.txt"
    size, free, taken, reentrant = os.terminal_size((80, 24)), threading.Lock(), threading.Lock(), threading.RLock()
    taken.acquire()
    reentrant.acquire()
    reentrant.acquire()
    park()


def unrunnable():
    custom, gone = Custom(a=1), 1
    del gone
    park()


def checkout():
    Cart("ann").total(5, "bag", rounding=1, gift=True)


def generating():
    def inner(n):
        yield sorted([n], key=lambda item: park())

    def outer():
        yield from inner(3)

    for _ in outer():
        pass


def constructing():
    class Late:
        def __init__(self, stop):
            if stop:
                park()

    for n in range(1000):  # By then the call is specialised.
        Late(n == 999)


def defining():
    class Body:
        size = 3

        class Inner:
            squares = [park() for n in range(2)]


def shadowing():
    n, kept = "outer", 1
    reader = lambda: n
    return [n for n in range(5, 9) if park()], reader


def throwing():
    def inner():
        try:
            yield
        except KeyError:
            park()

    def outer():
        yield from inner()

    generator = outer()
    next(generator)
    generator.throw(KeyError)


def finalising():
    class Last:
        def __del__(self):
            park()

    def brief():
        first, last = [1], Last()

    brief()


def recursing(depth=300):
    return recursing(depth - 1) if depth else time.sleep(1e6)


def parse(text):
    return int(text)


def handling():
    try:
        parse("x")
    except ValueError:
        park()


class Later:
    def __await__(self):
        for source in (n for n in [asyncio.get_running_loop().create_future()]):
            yield from source


async def fetch(number):
    await Later()


async def poll(number):
    attempt = number * 2
    await fetch(attempt)


async def supervise():
    named = [asyncio.create_task(poll(n), name=f"poll-{n}") for n in range(3)]
    done, nameless = asyncio.create_task(asyncio.sleep(0)), asyncio.create_task(asyncio.sleep(1e6))
    pure = asyncio.tasks._PyTask(poll(9), name="pure")
    await done
    witness.start(asyncio.get_running_loop())
    await named[0]


for each in (numbers, texts, containers, classes, library, unrunnable, checkout, generating, constructing, defining):
    spawn(each)
for each in (shadowing, throwing, finalising, recursing, handling):
    spawn(each)
asyncio.run(supervise())
