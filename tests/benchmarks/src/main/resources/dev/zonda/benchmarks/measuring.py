"""The data and the timing that the peers in Python share. They follow Data.java and Measurement.java."""

import statistics
import time
from collections.abc import Callable

import torch

LOW_BITS = 0xFFFFFFFF
# The hash needs 64-bit temporaries, which for a whole tensor would take gigabytes.
CHUNK = 1 << 22


def scramble(device: str, count: int, seed: int) -> torch.Tensor:
    """24 bits for each index."""
    bits = torch.empty(count, dtype=torch.int32, device=device)
    for start in range(0, count, CHUNK):
        indices = torch.arange(start, min(start + CHUNK, count), device=device)
        mixed = (indices + seed * 0x632BE5AB) * 0x9E3779B9 & LOW_BITS
        mixed = (mixed ^ mixed >> 16) * 0x85EBCA6B & LOW_BITS
        mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35 & LOW_BITS
        bits[start : start + CHUNK] = (mixed ^ mixed >> 16) >> 8
    return bits


def random(device: str, count: int, seed: int) -> torch.Tensor:
    return scramble(device, count, seed).float().mul_(2**-24)


def warm_median(run: Callable[[], object], device: str) -> float:
    """In milliseconds on the host's clock, from the launch to the end of the wait."""
    median(run, device)  # The first round only warms up.
    return median(run, device)


def median(run: Callable[[], object], device: str) -> float:
    times: list[float] = []
    total = 0.0
    while len(times) < 5 or total < 150:
        began = time.perf_counter()
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - began))
        total += times[-1]
    return statistics.median(times)
