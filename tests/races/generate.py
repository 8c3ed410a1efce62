"""Draws kernels in three families, each biased so that about half of them race."""

from collections.abc import Callable
from dataclasses import replace
from random import Random

from races.steps import BLOCK_THREADS, GRID_THREADS, LANES, Access, BlockBarrier, Signal, Step, WarpBarrier

WIDTHS = (1, 2, 4, 8, 16)
SCOPES = ("gpu", "gpu", "gpu", "gpu", "cta")
LANE_MASKS = (0xFFFFFFFF, 0xFFFFFFFF, 0x0000FFFF, 0xFFFF0000, 0x000000FF, 0x55555555, 0x0F0F0F0F)


def draw_lanes(random: Random, thread_count: int) -> frozenset[int]:
    mask = random.choice(LANE_MASKS)
    return frozenset(thread for thread in range(thread_count) if mask >> thread % LANES & 1)


def draw_partner(random: Random, thread: int, space: str) -> int:
    """Another thread: of the same warp, block or grid, with equal chances."""
    reach = random.choice(
        (LANES, BLOCK_THREADS) if space == "shared" else (LANES, BLOCK_THREADS, GRID_THREADS)
    )
    return thread ^ random.randrange(1 if reach == LANES else reach // 2, reach)


def draw_access(
    random: Random, threads: frozenset[int], space: str, stride: int = 0, flip: int = 0
) -> Access:
    """An access within a thread's slot of `stride` bytes, or within the first 16 bytes."""
    slot_bytes = stride or max(WIDTHS)
    kind = random.choice(("load", "load", "store", "store", "exchange")[: 5 if slot_bytes >= 4 else 4])
    is_strong = kind == "exchange" or (slot_bytes >= 4 and random.random() < 0.1)
    width = (
        4 if is_strong else random.choice([width for width in (*WIDTHS, slot_bytes) if width <= slot_bytes])
    )
    start = random.randrange(0, slot_bytes, width)
    scope = random.choice(SCOPES) if is_strong else None
    return Access(threads, space, kind, width, start, stride, flip, scope, salt=random.randrange(127))


def draw_hand_off(random: Random, raiser: int, waiter: int, flag: int) -> list[Step]:
    is_one_block = raiser // BLOCK_THREADS == waiter // BLOCK_THREADS
    space = random.choice(("shared", "global")) if is_one_block else "global"
    scopes = ("cta", "gpu") if is_one_block else SCOPES * 2 + ("gpu",) * 5
    ends: list[Step] = []
    for thread, is_wait in (raiser, False), (waiter, True):
        (order,) = random.choices(("access", "fence", "none"), (2, 2, 1))
        fence = random.choice(scopes) if order == "fence" else None
        is_atomic = random.random() < 0.4
        ends.append(
            Signal(thread, is_wait, space, flag, random.choice(scopes), is_atomic, order == "access", fence)
        )
    return ends


def draw_barriers(random: Random) -> list[Step]:
    """Whole warps and single threads, with block and warp barriers between some of their accesses."""
    space, stride = random.choice(("shared", "global")), random.choice(WIDTHS)
    thread_count = random.choice((LANES, BLOCK_THREADS, GRID_THREADS))
    steps: list[Step] = []
    for _ in range(random.randint(2, 5)):
        if random.random() < 0.25:
            steps.append(draw_access(random, frozenset([random.randrange(thread_count)]), space))
        else:
            flip = random.choice((0, 0, 0, 1, 2, 8, 16, 31, 32, 63, 64))
            steps.append(draw_access(random, draw_lanes(random, thread_count), space, stride, flip))
        warp_barrier = WarpBarrier(draw_lanes(random, thread_count))
        steps += random.choice(([], [BlockBarrier()], [BlockBarrier()], [warp_barrier]))
    return steps


def draw_single_hand_off(random: Random) -> list[Step]:
    """Two threads touch the same bytes around one hand-off, which may be flawed or come too early."""
    space = random.choice(("shared", "global"))
    raiser = random.randrange(GRID_THREADS)
    waiter = draw_partner(random, raiser, space)
    before, after = (
        [draw_access(random, frozenset([thread]), space) for _ in range(2)] for thread in (raiser, waiter)
    )
    # The check lets a strong access do without the acquiring fence.
    after = [replace(step, scope=None, kind="load" if step.kind == "load" else "store") for step in after]
    raising, waiting = draw_hand_off(random, raiser, waiter, 0)
    if random.random() < 0.15:
        return [before[0], raising, before[1], waiting, *after]
    return [*before, raising, waiting, *after]


def draw_chain(random: Random) -> list[Step]:
    """The right to touch some bytes passes from thread to thread, by any means that reaches the next one."""
    space = random.choice(("shared", "global"))
    thread = random.randrange(GRID_THREADS)
    steps: list[Step] = [draw_access(random, frozenset([thread]), space)]
    for flag in range(random.randint(2, 5)):
        successor = draw_partner(random, thread, space)
        means = [draw_hand_off(random, thread, successor, flag)]
        if thread ^ successor < BLOCK_THREADS:
            means.append([BlockBarrier()])
        if thread ^ successor < LANES:
            means.append([WarpBarrier(frozenset([thread, successor]))])
        steps += random.choice(means)
        thread = successor
        if random.random() < 0.7:
            steps.append(draw_access(random, frozenset([thread]), space))
    return [*steps, draw_access(random, frozenset([thread]), space)]


FAMILIES: dict[str, Callable[[Random], list[Step]]] = {
    "barriers": draw_barriers,
    "single hand-off": draw_single_hand_off,
    "chain": draw_chain,
}


def repeats_a_value(steps: list[Step]) -> bool:
    stores = [
        (step.space, step.offset(thread) + byte, step.stored_byte(thread))
        for step in steps
        if isinstance(step, Access) and step.kind != "load"
        for thread in step.threads
        for byte in range(step.width)
    ]
    return len(set(stores)) < len(stores)


def draw_kernels(family: str, seed: int, count: int) -> list[list[Step]]:
    """No store in them can find its value already there, which would make it harmless."""
    random = Random(f"{family} {seed}")
    kernels: list[list[Step]] = []
    while len(kernels) < count:
        steps = FAMILIES[family](random)
        if not repeats_a_value(steps):
            kernels.append(steps)
    return kernels
