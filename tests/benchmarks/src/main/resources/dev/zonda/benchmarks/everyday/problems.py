"""The problems of Catalogue.java as one would solve them with PyTorch, on the same data."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from measuring import random, scramble
from torch import Tensor
from torch.nn import functional

Form = Callable[..., Tensor]

EPSILON = 1e-5


@dataclass
class Problem:
    """Each form is a function of the inputs, and so is the one for torch.compile."""

    inputs: list[Tensor]
    forms: dict[str, Form]
    to_compile: Form | None


def plain(form: Form, *inputs: Tensor, name: str = "eager") -> Problem:
    """A problem with one form, which is also compiled."""
    return Problem(list(inputs), {name: form}, form)


class Problems:
    def __init__(self, device: str) -> None:
        self.device = device
        # The libraries that PyTorch calls.
        self.blas, self.dnn, self.sparse_blas = (
            ("cuBLAS", "cuDNN", "cuSPARSE") if device == "cuda" else ("BLAS", "oneDNN", "sparse-BLAS")
        )

    def signed(self, seed: int, *shape: int) -> Tensor:
        return random(self.device, math.prod(shape), seed).mul_(2).sub_(1).reshape(shape)

    def copy(self, n: int) -> Problem:
        return Problem([torch.empty(n, device=self.device), self.signed(1, n)], {"eager": Tensor.copy_}, None)

    def softmax(self, *shape: int) -> Problem:
        return plain(lambda x: x.softmax(1), self.signed(1, *shape))

    def layer_norm(self, rows: int, columns: int) -> Problem:
        inputs = self.signed(1, rows, columns), self.signed(2, columns), self.signed(3, columns)
        return plain(lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias, EPSILON), *inputs)

    def rms_norm(self, rows: int, columns: int) -> Problem:
        inputs = self.signed(1, rows, columns), self.signed(2, columns)
        return plain(lambda x, gain: functional.rms_norm(x, gain.shape, gain, EPSILON), *inputs)

    def matvec(self, rows: int, columns: int) -> Problem:
        inputs = [self.signed(1, rows, columns), self.signed(2, columns)]
        return Problem(inputs, {self.blas: torch.mv}, lambda a, x: (a * x).sum(1))

    def vecmat(self, rows: int, columns: int) -> Problem:
        inputs = [self.signed(1, rows, columns), self.signed(2, rows)]
        return Problem(inputs, {self.blas: lambda a, x: x @ a}, lambda a, x: (x[:, None] * a).sum(0))

    def row_sums(self, *shape: int) -> Problem:
        return plain(lambda x: x.sum(1), self.signed(1, *shape))

    def column_sums(self, *shape: int) -> Problem:
        return plain(lambda x: x.sum(0), self.signed(1, *shape))

    def row_argmax(self, *shape: int) -> Problem:
        problem = plain(lambda x: x.argmax(1), self.signed(1, *shape))
        problem.forms["eager-max"] = lambda x: x.max(1).indices
        return problem

    def column_argmin(self, *shape: int) -> Problem:
        problem = plain(lambda x: x.argmin(0), self.signed(1, *shape))
        problem.forms["eager-min"] = lambda x: x.min(0).indices
        return problem

    def row_scan(self, *shape: int) -> Problem:
        return plain(lambda x: x.cumsum(1), self.signed(1, *shape))

    def row_sort(self, *shape: int) -> Problem:
        return plain(lambda x: x.sort(1).values, self.signed(1, *shape))

    def centroids(self, n: int, count: int, dimensions: int) -> Problem:
        def by_product(points: Tensor, centroids: Tensor) -> Tensor:
            # A point's own norm is the same for every centroid.
            return torch.addmm(centroids.square().sum(1), points, centroids.T, alpha=-2).argmin(1)

        def by_differences(points: Tensor, centroids: Tensor) -> Tensor:
            return (points[:, None] - centroids).square().sum(2).argmin(1)

        inputs = [(self.signed(seed, rows, dimensions) * 128).floor() for seed, rows in ((1, n), (2, count))]
        # The compiler writes out a short sum, and then needs no matrix of distances.
        return Problem(inputs, {self.blas: by_product}, by_differences if dimensions < 8 else by_product)

    def sparse(self, n: int, longest: int) -> Problem:
        lengths = ((1 << 26) // (scramble(self.device, n, 4).long() + 1)).clamp(max=longest)
        starts = functional.pad(lengths.cumsum(0), (1, 0))
        rows = torch.repeat_interleave(lengths)
        stretches = (n // lengths)[rows]
        places = torch.arange(len(rows), device=self.device) - starts[rows]
        columns = (places * stretches + scramble(self.device, len(rows), 3) % stretches).int()
        values = self.signed(1, len(rows))
        matrix = torch.sparse_csr_tensor(starts.int(), columns, values, (n, n), device=self.device)

        def by_scatter(x: Tensor, rows: Tensor, columns: Tensor, values: Tensor) -> Tensor:
            # The compiler takes no sparse tensors.
            return torch.zeros_like(x).index_add(0, rows, values * x[columns])

        inputs = [self.signed(2, n), rows.int(), columns, values]
        return Problem(inputs, {self.sparse_blas: lambda x, *_: torch.mv(matrix, x)}, by_scatter)

    def positives(self, n: int) -> Problem:
        return plain(lambda x: x[x > 0], self.signed(1, n), name="CUB" if self.device == "cuda" else "eager")

    def stencil_2d(self, *shape: int) -> Problem:
        def step(x: Tensor) -> Tensor:
            around = x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]
            return functional.pad(0.6 * x[1:-1, 1:-1] + 0.1 * around, (1,) * 4)

        return plain(step, self.signed(1, *shape))

    def stencil_3d(self, *shape: int) -> Problem:
        def step(x: Tensor) -> Tensor:
            around = x[:-2, 1:-1, 1:-1] + x[2:, 1:-1, 1:-1] + x[1:-1, :-2, 1:-1] + x[1:-1, 2:, 1:-1]
            around = around + x[1:-1, 1:-1, :-2] + x[1:-1, 1:-1, 2:]
            return functional.pad(0.4 * x[1:-1, 1:-1, 1:-1] + 0.1 * around, (1,) * 6)

        return plain(step, self.signed(1, *shape))

    def convolution(self, images: int, inputs: int, outputs: int, side: int) -> Problem:
        data = self.signed(1, images, inputs, side, side), self.signed(2, outputs, inputs, 3, 3)
        return plain(lambda x, weights: functional.conv2d(x, weights, padding=1), *data, name=self.dnn)

    def transpose(self, *shape: int) -> Problem:
        return plain(lambda x: x.T.contiguous(), self.signed(1, *shape))

    def product(self, a: Tensor, b: Tensor) -> Problem:
        # The compiler would only call the same library.
        return Problem([a, b], {self.blas: torch.mm}, None)

    def matmul_nn(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, rows, depth), self.signed(2, depth, columns))

    def matmul_nt(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, rows, depth), self.signed(2, columns, depth).T)

    def matmul_tn(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, depth, rows).T, self.signed(2, depth, columns))

    def matmul_tt(self, rows: int, columns: int, depth: int) -> Problem:
        return self.product(self.signed(1, depth, rows).T, self.signed(2, columns, depth).T)

    def small_steps(self, rows: int, columns: int, steps: int) -> Problem:
        def run(x: Tensor, drift: Tensor) -> Tensor:
            for _ in range(steps):
                x = x + drift * 0.1
                x = x - x.mean(1, keepdim=True)
                x = x / (x * x).mean(0).sqrt()
            return x

        return plain(run, self.signed(1, rows, columns), self.signed(2, rows, columns))
