"""Times each form of some problems in problems.py, for EverydayReport.java.

    everyday.py DEVICE THREADS softmax:8192x1024 ...

A line of output is "form", a problem, the form's name, a median in milliseconds and a digest; or "note" and a text.
"""

import multiprocessing
import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial

import torch
from libraries import AllProblems
from measuring import warm_median
from problems import Form, Problem, Problems

# Each holds a context and one problem's data on the device.
MOST_WORKERS = 14
DIGEST_SUMS = 4099
DIGEST_SEED = 9

# What this worker has compiled, by problem.
compiled: dict[str, Form] = {}


def start_worker(device: str, threads: int) -> None:
    warnings.filterwarnings("ignore", message="Sparse|TensorFloat32")
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    if device != "cpu":
        torch.cuda.set_device(device)


def pose(device: str, key: str) -> Problem:
    torch.cuda.empty_cache()  # The other workers need the last problem's memory.
    name, sizes = key.split(":")
    problem: Problem = getattr(AllProblems(device), name)(*map(int, sizes.split("x")))
    return problem


def digest(device: str, result: torch.Tensor) -> list[float]:
    """As Digest.java."""
    terms = result.reshape(-1).double() * Problems(device).signed(DIGEST_SEED, result.numel())
    padded = torch.nn.functional.pad(terms, (0, -len(terms) % DIGEST_SUMS))
    sums: list[float] = padded.reshape(-1, DIGEST_SUMS).sum(0).tolist()
    return sums


def compile_problem(device: str, key: str) -> list[str]:
    problem = pose(device, key)
    if problem.to_compile is None:
        return []
    try:
        # Without fullgraph, what cannot be compiled would run eagerly in silence.
        form = torch.compile(problem.to_compile, fullgraph=True, dynamic=False)
        form(*problem.inputs)
    except Exception as error:  # noqa: BLE001 - Its failures have no common type.
        reason = " ".join(str(error).split())[:300]
        return [f"note **torch.compile failed** for {key}: {type(error).__name__}: {reason}"]
    compiled[key] = form
    return []


def time_problem(device: str, key: str) -> list[str]:
    problem = pose(device, key)
    forms = problem.forms | ({"compile": compiled[key]} if key in compiled else {})
    lines = []
    for name, form in forms.items():
        run = partial(form, *problem.inputs)
        numbers = [warm_median(run, device), *digest(device, run())]
        # Java spells these differently.
        lines.append(
            f"form {key} {name} " + " ".join(map(str, numbers)).replace("nan", "NaN").replace("inf", "Infinity")
        )
    return lines


def main() -> None:
    device, threads, keys = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    kind = torch.device(device).type
    # The workers are the parallelism: each would otherwise start a compiler for every core.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    # Zonda's loops reuse their output, so glibc should not make PyTorch fault in new pages for each of its own.
    os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(1 << 32))
    print(f"note The peer is PyTorch {torch.__version__} on {device}, with {threads} threads on the host.")
    with ExitStack() as stack:
        # A pool for each worker, since a problem must be timed in the process that compiled it.
        spawn = multiprocessing.get_context("spawn")
        workers = [
            stack.enter_context(ProcessPoolExecutor(1, spawn, partial(start_worker, device, threads)))
            for _ in range(min(threads, MOST_WORKERS, len(keys)))
        ]
        shares = [(workers[i % len(workers)], key) for i, key in enumerate(keys)]
        compilations = [worker.submit(compile_problem, kind, key) for worker, key in shares]
        lines = [line for compilation in compilations for line in compilation.result()]
        # One at a time, and only now that nothing else is running.
        for worker, key in shares:
            lines += worker.submit(time_problem, kind, key).result()
            worker.submit(torch.cuda.empty_cache).result()
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
