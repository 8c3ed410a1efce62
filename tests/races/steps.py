"""A kernel as a list of steps. Running them in list order is one legal schedule.

Threads are numbered through the grid. A step's source line is its position in the list.
"""

from dataclasses import dataclass

LANES = 32
BLOCK_THREADS = 2 * LANES
GRID_THREADS = 2 * BLOCK_THREADS
DATA_BYTES = 4096


@dataclass(frozen=True)
class Access:
    """Each thread touches `width` bytes at `start + (thread ^ flip) * stride`."""

    threads: frozenset[int]
    space: str  # "shared" or "global"
    kind: str  # "load", "store" or "exchange"
    width: int
    start: int
    stride: int = 0
    flip: int = 0
    scope: str | None = None  # "cta" or "gpu"; None for a plain access
    salt: int = 0

    def offset(self, thread: int) -> int:
        return self.start + (thread ^ self.flip) * self.stride

    def stored_byte(self, thread: int) -> int:
        """Never zero, which memory starts as."""
        return self.salt + thread + 1


@dataclass(frozen=True)
class BlockBarrier:
    pass


@dataclass(frozen=True)
class WarpBarrier:
    """In each warp, these lanes meet."""

    threads: frozenset[int]


@dataclass(frozen=True)
class Signal:
    """One end of a hand-off: a thread raises a flag, or waits until it is raised."""

    thread: int
    is_wait: bool
    space: str
    flag: int
    scope: str  # of the access to the flag
    is_atomic: bool  # an atomic update instead of a load or store
    is_ordered: bool  # that access is itself a release or an acquire
    fence: str | None  # the scope of a fence before the raising, or after the waiting


Step = Access | BlockBarrier | WarpBarrier | Signal
