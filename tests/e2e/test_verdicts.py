"""What reports say about races, barriers, endless waits and undefined values."""

import pytest

import run_cases

HELP_FOR_CASES = {
    "async-copy-read-before-wait": "`__pipeline_wait_prior`",
    "barrier-expects-more-arrivals-than-threads": "a block has only 128 threads",
    "barrier-in-both-branch-arms": "move the barriers on line",
    "beta-zero-reads-fresh-output": "multiplying by zero does not help",
    "bit-flags-share-a-byte": "use an atomic",
    "block-fence-publishes-to-other-block": "block scope",
    "block-scoped-atomic-across-blocks": "block scope",
    "block-sync-where-grid-sync-is-needed": "`grid.sync()`",
    "broadcast-from-lane-31-of-partial-warp": "ends in a partial warp",
    "cub-temp-storage-reused-without-barrier": "share their temporary storage",
    "debug-heap-node-member-unset": "`malloc` and `new` do not clear",
    "debug-relaxation-updates-in-place": "second buffer",
    "flag-polled-without-acquire": "does not acquire",
    "grid-barrier-with-blocks-not-resident": "`cudaLaunchCooperativeKernel`",
    "histogram-without-atomics": "use an atomic",
    "in-place-gather-races": "second buffer",
    "index-table-tail-never-filled": "rounded down",
    "last-block-reduction-without-fence": "`__threadfence()` after the write on line 19",
    "local-counts-never-cleared": "`= {}`",
    "lock-kept-by-early-return": "every path releases it",
    "memset-counts-elements": "lacks `* sizeof(unsigned int)`",
    "missing-barrier-after-tile-load": "between the write on line 12 and the read on line 18",
    "output-index-lacks-block": "may lack `blockIdx`",
    "read-between-arrive-and-wait": "put the wait before the read",
    "shuffle-mask-0x1f-for-whole-warp": "the whole warp is 0xffffffff",
    "spin-lock-without-fences": "only together with fences",
    "subwarp-mask-not-shifted": "shift it left by `lane / 8 * 8`",
    "thread-leaves-without-dropping-barrier": "`arrive_and_drop()`",
    "tile-loop-lacks-closing-barrier": "at the end of the loop's body",
    "unused-warp-slots-summed": "fills only part of the array",
    "volatile-flag-set-without-fence": "`__threadfence_block()`",
    "warp-reduction-without-syncwarp": "do not move in lockstep",
}


def buggy(case):
    return run_cases.Run(run_cases.CASES / f"{case}.cu", "buggy").compile()


@pytest.mark.parametrize(("case", "help_text"), HELP_FOR_CASES.items())
def test_one_mistake_is_one_finding_with_its_repair(cuwhy, case, help_text):
    result = cuwhy(buggy(case))
    assert len(result.findings) == 1, result.stderr
    assert help_text in result.findings[0]["help"], result.stderr


@pytest.mark.parametrize(
    "case", ["histogram-without-atomics", "missing-barrier-after-tile-load", "spin-lock-without-fences"]
)
def test_a_race_has_the_same_lines_on_every_run(cuwhy, case):
    def lines(finding):
        return frozenset(place["line"] for place in [finding["location"], *finding["related"]])

    assert len({tuple(map(lines, cuwhy(buggy(case)).findings)) for _ in range(10)}) == 1


def test_an_undefined_value_shows_its_read_its_use_and_its_buffer(cuwhy, line_of):
    case = "index-table-tail-never-filled"
    (finding,) = cuwhy(buggy(case)).findings
    lines = {place["role"]: place["line"] for place in finding["related"]}
    assert lines["used"] == line_of(f"{case}.cu", "source[from]")
    assert lines["allocated"] == line_of(f"{case}.cu", "cudaMalloc")
    assert "only the first 384 of its 400 bytes were ever written" in finding["facts"]


@pytest.mark.parametrize(
    ("case", "check"),
    [
        ("output-index-lacks-block", "race"),
        ("memset-counts-elements", "init"),
        ("ballot-mask-used-outside-its-branch", "sync"),
    ],
)
def test_each_check_can_be_chosen_alone(cuwhy, case, check):
    others = ",".join(name for name in ("memory", "init", "race", "sync") if name != check)
    assert cuwhy(buggy(case), options=["--checks", others]).findings == []
    assert len(cuwhy(buggy(case), options=["--checks", check]).findings) == 1
