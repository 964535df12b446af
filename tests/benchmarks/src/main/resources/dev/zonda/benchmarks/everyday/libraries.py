"""The problems of Narrow.java and Calls.java. On a CPU, transforms and equations are SciPy's."""

from functools import partial

import torch
from measuring import random
from problems import Form, Problem, Problems
from torch import Tensor
from torch.nn import functional


def only(name: str, form: Form, *inputs: Tensor) -> Problem:
    """The compiler would only call the same library."""
    return Problem(list(inputs), {name: form}, None)


class AllProblems(Problems):
    def half_product(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, rows, depth).half(), self.signed(2, depth, columns).half())

    def bfloat16_product(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, rows, depth).bfloat16(), self.signed(2, depth, columns).bfloat16())

    def small_integers(self, seed: int, *shape: int) -> Tensor:
        return (self.signed(seed, *shape) * 128).floor().to(torch.int8)

    def bytes_nn(self, rows: int, columns: int, depth: int) -> Problem:
        inputs = self.small_integers(1, rows, depth), self.small_integers(2, depth, columns)
        return only(self.blas, torch._int_mm, *inputs)

    def bytes_nt(self, rows: int, columns: int, depth: int) -> Problem:
        inputs = self.small_integers(1, rows, depth), self.small_integers(2, columns, depth).T
        return only(self.blas, torch._int_mm, *inputs)

    def attention(self, *shape: int, causal: bool = False) -> Problem:
        form = partial(functional.scaled_dot_product_attention, is_causal=causal)
        return only("eager", form, *(self.signed(seed, 1, *shape).half() for seed in (1, 2, 3)))

    def causal_attention(self, *shape: int) -> Problem:
        return self.attention(*shape, causal=True)

    def fft(self, *shape: int) -> Problem:
        x, axes = torch.view_as_complex(self.signed(1, *shape, 2)), tuple(range(1, len(shape)))
        if self.device == "cuda":
            return only("cuFFT", lambda x: torch.view_as_real(torch.fft.fftn(x, dim=axes)), x)
        import scipy.fft

        transform = partial(scipy.fft.fftn, axes=axes, workers=torch.get_num_threads())
        return only("SciPy", lambda x: torch.view_as_real(torch.from_numpy(transform(x.numpy()))), x)

    def real_fft(self, rows: int, columns: int) -> Problem:
        x = self.signed(1, rows, columns)
        if self.device == "cuda":
            return only("cuFFT", lambda x: torch.view_as_real(torch.fft.rfft(x)), x)
        import scipy.fft

        transform = partial(scipy.fft.rfft, workers=torch.get_num_threads())
        return only("SciPy", lambda x: torch.view_as_real(torch.from_numpy(transform(x.numpy()))), x)

    def solve(self, n: int) -> Problem:
        inputs = self.signed(1, n, n).double(), self.signed(2, n).double()
        if self.device == "cuda":
            return only("cuSOLVER", torch.linalg.solve, *inputs)
        import scipy.linalg

        return only("SciPy", lambda a, b: torch.from_numpy(scipy.linalg.solve(a.numpy(), b.numpy())), *inputs)

    def top_k(self, rows: int, columns: int, k: int) -> Problem:
        return only("eager", lambda x: x.topk(k, 1).values, self.signed(1, rows, columns))

    def keys(self, n: int, different: int) -> Tensor:
        return (random(self.device, n, 2) * different).int()

    def unique(self, n: int, different: int) -> Problem:
        return only("eager", torch.unique, self.keys(n, different))

    def scatter_add(self, n: int, different: int) -> Problem:
        def add(keys: Tensor, values: Tensor) -> Tensor:
            return values.new_zeros(different).index_add_(0, keys, values)

        return only("eager", add, self.keys(n, different), self.signed(1, n))
