"""What PyTorch, in eager mode, makes of the tensor operations in Extras.java, on the same data.

Each line of output is a name, a median in milliseconds, and samples of the result.
"""

from collections.abc import Callable

import torch
from measuring import random, warm_median

SAMPLES = 1009


def measure(name: str, run: Callable[[], torch.Tensor]) -> None:
    result = run().reshape(-1)
    count = min(len(result), SAMPLES)
    samples = result[[i * (len(result) - 1) // max(1, count - 1) for i in range(count)]].tolist()
    print(name, warm_median(run, "cuda"), *samples)


def main() -> None:
    x, y = random("cuda", 1 << 26, 1), random("cuda", 1 << 26, 2)
    measure("torch_chain", lambda: (x * 2 + y).abs().sqrt() - 1)
    measure("torch_sum", x.sum)
    keys, sums = (y * (1 << 20)).int(), torch.zeros(1 << 20, device="cuda")
    measure("torch_index_add", lambda: sums.index_add_(0, keys, x))
    measure("torch_cumsum", lambda: x.cumsum(0))
    measure("torch_sort", lambda: x.sort().values)


if __name__ == "__main__":
    main()
