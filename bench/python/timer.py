"""The method of ruby/timer.rb."""

import math
import statistics
import time
from dataclasses import dataclass
from typing import Callable

FEWEST_BATCHES = 3


@dataclass
class Timer:
    synchronize: Callable[[], None]
    batch_seconds: float
    warm_up_batches: int
    timed_batches: int
    limit_seconds: float

    def measure(self, work):
        """The median seconds a call."""
        deadline = time.perf_counter() + self.limit_seconds
        batches = self.warm_up_batches + self.timed_batches
        times = [self.time_batch(1, work)]
        while len(times) < (batches if time.perf_counter() < deadline else FEWEST_BATCHES):
            times.append(self.time_batch(math.ceil(self.batch_seconds / times[-1]), work))
        return statistics.median_high(times[-self.timed_batches :])

    def time_batch(self, calls, work):
        self.synchronize()
        started = time.perf_counter()
        for _ in range(calls):
            work()
        self.synchronize()
        return (time.perf_counter() - started) / calls
