"""The PTX memory model by the book: a vector clock for each thread, and every access kept for each byte."""

from collections import defaultdict
from dataclasses import dataclass

from races.steps import BLOCK_THREADS, GRID_THREADS, LANES, Access, BlockBarrier, Signal, Step, WarpBarrier

Clock = list[int]
Byte = tuple[str, int, int]  # space, owning block, offset


@dataclass(frozen=True)
class Event:
    line: int
    thread: int
    time: int
    writes: bool
    scope: str | None


@dataclass(frozen=True)
class Release:
    thread: int
    scope: str
    clock: Clock


def in_scope(first: int, first_scope: str | None, second: int, second_scope: str | None) -> bool:
    """Whether two operations are morally strong: each has a scope, and it includes the other's thread."""
    enough = ("cta", "gpu") if first // BLOCK_THREADS == second // BLOCK_THREADS else ("gpu",)
    return first_scope in enough and second_scope in enough


def byte_of(space: str, thread: int, offset: int) -> Byte:
    return space, thread // BLOCK_THREADS if space == "shared" else 0, offset


def flag_of(signal: Signal) -> Byte:
    return byte_of(signal.space, signal.thread, -1 - signal.flag)


def join(clocks: list[Clock]) -> Clock:
    return [max(times) for times in zip(*clocks, strict=True)]


class Execution:
    def __init__(self) -> None:
        self.clocks = [[int(i == thread) for i in range(GRID_THREADS)] for thread in range(GRID_THREADS)]
        self.history: dict[Byte, list[Event]] = defaultdict(list)
        self.raised: dict[int, tuple[Signal, list[Release]]] = {}
        self.fences: dict[int, list[Release]] = defaultdict(list)
        self.observed: dict[int, list[Release]] = defaultdict(list)
        self.races: set[frozenset[int]] = set()

    def touch(self, line: int, thread: int, byte: Byte, writes: bool, scope: str | None) -> None:
        clock = self.clocks[thread]
        for earlier in self.history[byte]:
            is_ordered = earlier.time <= clock[earlier.thread]
            is_conflict = writes or earlier.writes
            if is_conflict and not is_ordered and not in_scope(earlier.thread, earlier.scope, thread, scope):
                self.races.add(frozenset((earlier.line, line)))
        self.history[byte].append(Event(line, thread, clock[thread], writes, scope))

    def access(self, line: int, step: Access) -> None:
        for thread in step.threads:
            for offset in range(step.offset(thread), step.offset(thread) + step.width):
                self.touch(line, thread, byte_of(step.space, thread, offset), step.kind != "load", step.scope)

    def meet(self, threads: frozenset[int] | range, group_size: int) -> None:
        for group in {thread // group_size for thread in threads}:
            members = [thread for thread in threads if thread // group_size == group]
            known = join([self.clocks[thread] for thread in members])
            for thread in members:
                self.clocks[thread] = known.copy()
                self.clocks[thread][thread] += 1

    def release(self, thread: int, scope: str) -> Release:
        release = Release(thread, scope, self.clocks[thread].copy())
        self.clocks[thread][thread] += 1
        return release

    def acquire(self, thread: int, scope: str, releases: list[Release]) -> None:
        clocks = [
            release.clock for release in releases if in_scope(release.thread, release.scope, thread, scope)
        ]
        self.clocks[thread] = join([self.clocks[thread], *clocks])

    def fence(self, thread: int, scope: str | None) -> None:
        """Acquires for all the thread's earlier waits, and releases for all its later flags."""
        if scope:
            self.acquire(thread, scope, self.observed[thread])
            self.fences[thread].append(self.release(thread, scope))

    def raise_flag(self, line: int, step: Signal) -> None:
        self.fence(step.thread, step.fence)
        self.touch(line, step.thread, flag_of(step), True, step.scope)
        own = [self.release(step.thread, step.scope)] if step.is_ordered else []
        self.raised[step.flag] = step, self.fences[step.thread] + own

    def await_flag(self, line: int, step: Signal) -> None:
        self.touch(line, step.thread, flag_of(step), step.is_atomic, step.scope)
        raiser, releases = self.raised[step.flag]
        if in_scope(raiser.thread, raiser.scope, step.thread, step.scope):
            self.observed[step.thread] += releases
            if step.is_ordered:
                self.acquire(step.thread, step.scope, releases)
        self.fence(step.thread, step.fence)


def racing_lines(steps: list[Step]) -> set[frozenset[int]]:
    """The pairs of steps that race. A step that races with itself is a set of one."""
    execution = Execution()
    for line, step in enumerate(steps):
        match step:
            case Access():
                execution.access(line, step)
            case BlockBarrier():
                execution.meet(range(GRID_THREADS), BLOCK_THREADS)
            case WarpBarrier():
                execution.meet(step.threads, LANES)
            case Signal(is_wait=True):
                execution.await_flag(line, step)
            case Signal():
                execution.raise_flag(line, step)
    return execution.races
