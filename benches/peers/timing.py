"""The timer for the Python peers. Except for slow calls, it uses the same number of rounds as benches/common/timer.rs."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

MIN_ROUND_COUNT = 3
MIN_TOTAL_SECONDS = 0.2
MAX_TOTAL_SECONDS = 3.0


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    """The time of the fastest round."""
    spread: float
    """The relative excess of the median over the minimum."""

    def format_milliseconds(self) -> str:
        return f"{1000 * self.seconds:.1f} (+{self.spread:.0%})"


def measure(function: Callable[[], object]) -> Timing:
    """Calls `function` until both the minimum round count and the minimum total time are reached, or the maximum."""
    rounds: list[float] = []
    deadline = time.perf_counter() + MIN_TOTAL_SECONDS
    while (len(rounds) < MIN_ROUND_COUNT or time.perf_counter() < deadline) and sum(rounds) < MAX_TOTAL_SECONDS:
        start = time.perf_counter()
        function()
        rounds.append(time.perf_counter() - start)
    return Timing(min(rounds), statistics.median_high(rounds) / min(rounds) - 1)
