"""Compares Zonda with NumPy, SciPy and the safetensors package, on seeded input.

`write FOLDER` saves each case's inputs. The program ScipyCases then saves Zonda's results in a second folder, and
`check FOLDER RESULTS` compares those. A file's name says what to do with it, as in 012-solve.npz.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
import scipy.fft
import scipy.io
import scipy.linalg
import scipy.sparse
import scipy.special
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Arrays = dict[str, Array]
Cases = Iterator[tuple[str, Arrays]]
RANDOM = np.random.default_rng(1)


def normal(*shape: int) -> Array:
    return RANDOM.normal(size=shape)


def conditioned(m: int, n: int, condition: float) -> Array:
    k = min(m, n)
    u, v = np.linalg.qr(normal(m, k))[0], np.linalg.qr(normal(n, k))[0]
    return np.asarray(u * np.geomspace(1, 1 / condition, k) @ v.T)


def with_nan(x: Array) -> Array:
    x.flat[x.size // 2] = np.nan
    return x


def transforms(real: type[Any]) -> Cases:
    lengths = [1, 2, 3, 12, 49, 97, 360, 1009, 2048, 4620, 65537, 3 << 17]
    shapes = [((n,), [0]) for n in lengths] + [((0, 5), [1]), ((300, 16), [-1]), ((30, 11, 20), [0])]
    for shape, axes in [*shapes, ((6, 35, 22), [2, 0, 1]), ((64, 3, 33), [0, -1])]:
        x = normal(*shape) + 1j * normal(*shape)
        yield "fft", {"x": x.astype(np.result_type(real, np.complex64)), "axes": np.array(axes)}
        yield "rfft", {"x": x.real.astype(real), "axes": np.array(axes)}
    # Twice, since ScipyCases makes a view of one case in five, and no library takes that.
    yield from 2 * [("rfft", {"x": with_nan(normal(3, 15)).astype(real), "axes": np.array([1])})]


def dense(real: type[Any]) -> Cases:
    eps = float(np.finfo(real).eps)
    huge = float(np.finfo(real).max) ** 0.75
    squares = [normal(*s) for s in [(0, 0), (1, 1), (0, 3, 3), (500, 3, 3), (2, 3, 17, 17), (33, 33), (270, 270)]]
    squares += [conditioned(50, 50, 0.01 / eps), normal(20, 20) * huge, normal(20, 20) / huge]
    oblongs = [normal(*s) for s in [(0, 4), (4, 0), (1, 7), (7, 1), (70, 37), (2, 19, 50), (3000, 5)]]
    deficient = [np.zeros((5, 4)), np.ones((40, 40)), normal(90, 3) @ normal(3, 40), np.repeat(normal(20000, 2), 2, 1)]
    for a in [*squares, with_nan(normal(20, 20))]:
        yield "solve", {"a": a.astype(real), "b": normal(a.shape[-1]).astype(real)}
        yield "solve", {"a": a.astype(real), "b": normal(2, *[1] * (a.ndim - 2), a.shape[-1], 19).astype(real)}
        yield "inverse", {"a": a.astype(real)}
    for a in squares + oblongs + deficient:
        for name in ["lu", "qr", "svd"]:
            yield name, {"a": a.astype(real)}
    for a in squares[:6] + oblongs + deficient:
        yield "leastSquares", {"a": a.astype(real), "b": normal(a.shape[-2], 2).astype(real)}
    for a in [*squares, np.ones((40, 40)), np.eye(9), scipy.linalg.hilbert(30)]:
        yield "eigh", {"a": a.astype(real)}
    for a in squares[:7]:
        definite = a @ a.swapaxes(-1, -2) + np.eye(a.shape[-1])
        yield "cholesky", {"a": np.tril(definite).astype(real), "b": normal(a.shape[-1], 3).astype(real)}
    for a in [np.zeros((1, 1)), np.ones((40, 40)), np.arange(9.0).reshape(3, 3)]:
        yield "singular", {"a": a.astype(real)}


def sparse(real: type[Any]) -> Cases:
    for m, n, count in [(0, 0, 0), (3, 0, 0), (1, 1, 3), (500, 300, 20000), (70000, 90000, 5000)]:
        rows = (RANDOM.random(count) ** 4 * m).astype(np.int32)
        columns = (RANDOM.random(count) * n).astype(np.int32)
        given = {"rows": rows, "columns": columns, "values": normal(count).astype(real), "shape": np.array([m, n])}
        yield "sparse", given | {"x": normal(n).astype(real), "y": normal(m, 5).astype(real)}


def tensors() -> Cases:
    for x in [normal(1, 1), normal(0, 3), 100 * normal(7, 3001), with_nan(normal(3, 900)), normal(200, 40) + 1e4]:
        yield "rows", {"x": x.astype(np.float32)}
    for count in [0, 1, 30000]:
        keys = RANDOM.integers(-500, 500, count, dtype=np.int32)
        yield "groups", {"keys": keys, "values": normal(count, 3).astype(np.float32)}


def every_type() -> Arrays:
    names = ["bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "f2", "f4", "f8", "c8"]
    arrays = {name: RANDOM.integers(-100, 100, (3, 4)).astype(name) for name in names}
    return arrays | {"scalar": np.array(2.5), "empty": np.zeros((0, 2)), "caf\u00e9/x": normal(5)}


def write(folder: Path) -> None:
    cases = [case for real in [np.float32, np.float64] for make in [transforms, dense, sparse] for case in make(real)]
    files: dict[str, Any] = every_type()
    safetensors.numpy.save_file(files, folder / "files-copy.safetensors", metadata={"made": "here"})
    files["other order"] = np.asfortranarray(normal(3, 4) + 1j * normal(3, 4)).astype(">c16")
    np.savez_compressed(folder / "files-copy.npz", **files)
    for number, (name, arrays) in enumerate([*cases, *tensors()]):
        np.savez(folder / f"{number:03}-{name}.npz", allow_pickle=False, **arrays)
    a = scipy.sparse.random_array((40, 40), density=0.1, rng=RANDOM)
    matrices = [a, a + a.T, a - a.T, (a * 100).astype(int), (a + a.T).toarray(), normal(3, 5)]
    for number, matrix in enumerate(matrices):
        scipy.io.mmwrite(folder / f"{number}-market.mtx", matrix, comment="two\nlines", symmetry=None)
    scipy.io.mmwrite(folder / "pattern-market.mtx", a, field="pattern")


def near(actual: Array, expected: Array, roundings: float, scale: float | None = None) -> None:
    """The error may be so many roundings of `actual`'s type, of the scale or else of the largest element."""
    assert actual.shape == expected.shape, f"{actual.shape} is not {expected.shape}"
    size = np.abs(np.nan_to_num(expected)).max(initial=0) if scale is None else scale
    np.testing.assert_allclose(actual, expected, rtol=0, atol=roundings * float(np.finfo(actual.dtype).eps) * size)


def gives(a: Array, *factors: Array, scale: float | None = None) -> None:
    product = factors[0].astype(np.float64)
    for factor in factors[1:]:
        product = product @ factor
    near(product.astype(a.dtype), a, 8 * np.sqrt(sum(a.shape[-2:])), scale)


def orthonormal(q: Array) -> None:
    k = q.shape[-1]
    near(q.swapaxes(-1, -2) @ q, np.broadcast_to(np.eye(k), (*q.shape[:-2], k, k)), 16 + 4 * np.sqrt(q.shape[-2]))


def diagonal(values: Array) -> Array:
    return np.asarray(values[..., None] * np.eye(values.shape[-1]))


def as_complex(parts: Array) -> Array:
    return np.asarray(parts[..., 0] + 1j * parts[..., 1])


def solves(x: Array, a: Array, b: Array) -> None:
    """Each matrix's error may grow with its condition."""
    expected = np.linalg.solve(a.astype(np.float64), b)
    if np.isnan(a).any():
        assert np.isnan(x).any()
        return
    assert x.shape == expected.shape
    if x.size > 0:
        axes = (-1,) if b.ndim == 1 else (-2, -1)
        errors = np.abs(x - expected).max(axes) / np.abs(expected).max(axes)
        assert (errors <= 8 * np.finfo(x.dtype).eps * np.linalg.cond(a.astype(np.float64))).all(), errors


def check_fft(given: Arrays, got: Arrays) -> None:
    x, axes = given["x"].astype(np.complex128), tuple(given["axes"])
    near(as_complex(got["forward"]), scipy.fft.fftn(x, axes=axes), 12)
    near(as_complex(got["inverse"]), scipy.fft.ifftn(x, axes=axes), 12)


def check_rfft(given: Arrays, got: Arrays) -> None:
    x, axes = given["x"].astype(np.float64), tuple(given["axes"])
    near(as_complex(got["forward"]), scipy.fft.rfftn(x, axes=axes), 12)
    lengths = [x.shape[axis] for axis in axes]
    # Turned by a right angle, it has imaginary parts that must be ignored.
    turned = as_complex(got["forward"][..., ::-1].astype(np.float64))
    near(got["inverse"], scipy.fft.irfftn(turned, lengths, axes), 12)


def check_lu(given: Arrays, got: Arrays) -> None:
    a, lower, upper = given["a"], got["lower"], got["upper"]
    gives(np.take_along_axis(a, got["rows"][..., None], -2), lower, upper)
    assert (np.triu(lower) == np.eye(*lower.shape[-2:])).all() and not np.tril(upper, -1).any()
    assert (np.abs(lower) <= 1).all()


def check_qr(given: Arrays, got: Arrays) -> None:
    a = given["a"]
    gives(a, got["q"], got["r"])
    orthonormal(got["q"])
    if a.size > 0 and (condition := np.linalg.cond(a.astype(np.float64)).max()) < 1e4:
        near(got["r"], np.linalg.qr(a.astype(np.float64))[1], 16 * condition)


def check_svd(given: Arrays, got: Arrays) -> None:
    a = given["a"]
    near(got["s"], np.linalg.svd(a.astype(np.float64), compute_uv=False), 16 + 4 * np.sqrt(min(a.shape[-2:])))
    gives(a, got["u"], diagonal(got["s"]), got["vt"])
    orthonormal(got["u"])
    orthonormal(got["vt"].swapaxes(-1, -2))


def check_eigh(given: Arrays, got: Arrays) -> None:
    a, vectors = given["a"], got["vectors"]
    near(got["values"], np.linalg.eigvalsh(a.astype(np.float64)), 16 + 4 * np.sqrt(a.shape[-1]))
    whole = np.tril(a) + np.tril(a, -1).swapaxes(-1, -2)
    # LAPACK's error grows with the norm, which in a matrix of low rank is far above any element.
    scale = max(np.abs(whole).max(initial=0), np.abs(got["values"]).max(initial=0) / 16)
    gives(whole, vectors, diagonal(got["values"]), vectors.swapaxes(-1, -2), scale=float(scale))
    orthonormal(vectors)


def check_cholesky(given: Arrays, got: Arrays) -> None:
    a = given["a"].astype(np.float64)
    near(got["lower"], np.linalg.cholesky(a), 64)
    solves(got["x"], a + np.tril(a, -1).swapaxes(-1, -2), given["b"])


def check_least_squares(given: Arrays, got: Arrays) -> None:
    near(got["x"], np.linalg.pinv(given["a"].astype(np.float64), 1e-6) @ given["b"], 20000)


def check_sparse(given: Arrays, got: Arrays) -> None:
    entries = (given["values"].astype(np.float64), (given["rows"], given["columns"]))
    a = scipy.sparse.coo_array(entries, tuple(given["shape"])).tocsr()
    np.testing.assert_array_equal(got["rowStarts"], a.indptr)
    np.testing.assert_array_equal(got["columns"], a.indices)
    near(got["values"], a.data, 8)
    near(got["product"], a @ given["x"], 16)
    near(got["transposed"], a.T @ given["y"], 16)


def check_rows(given: Arrays, got: Arrays) -> None:
    x = given["x"].astype(np.float64)
    near(got["softmax"], scipy.special.softmax(x, 1), 8, 1)
    near(got["variance"], x.var(1), 8)
    order = np.argsort(-np.nan_to_num(x, nan=np.inf), 1, kind="stable")
    np.testing.assert_array_equal(got["order"], order)
    np.testing.assert_array_equal(got["top"], order[:, :5])


def check_groups(given: Arrays, got: Arrays) -> None:
    keys, places = np.unique(given["keys"], return_inverse=True)
    np.testing.assert_array_equal(got["keys"], keys)
    sums = np.zeros((len(keys), 3))
    np.add.at(sums, places, given["values"])
    near(got["sums"], sums[keys > 0], 16)


def check_copy(given: Arrays, got: Arrays) -> None:
    assert given.keys() == got.keys()
    for name, array in given.items():
        copy = as_complex(got[name]) if np.iscomplexobj(array) else got[name]
        assert copy.shape == array.shape and (copy == array).all(), name


CHECKS: dict[str, Callable[[Arrays, Arrays], None]] = {
    "fft": check_fft,
    "rfft": check_rfft,
    "solve": lambda given, got: solves(got["x"], given["a"], given["b"]),
    "inverse": lambda given, got: solves(got["x"], given["a"], np.eye(given["a"].shape[-1])),
    "singular": lambda _, got: np.testing.assert_array_equal(got["refusals"], 2),
    "lu": check_lu,
    "qr": check_qr,
    "svd": check_svd,
    "eigh": check_eigh,
    "cholesky": check_cholesky,
    "leastSquares": check_least_squares,
    "sparse": check_sparse,
    "rows": check_rows,
    "groups": check_groups,
    "copy": check_copy,
    "market": check_copy,
}


def load(file: Path) -> Arrays:
    if file.suffix == ".mtx":
        return {"matrix": scipy.sparse.coo_array(scipy.io.mmread(file)).toarray()}
    return dict(safetensors.numpy.load_file(file) if file.suffix == ".safetensors" else np.load(file))


def check(folder: Path, results: Path) -> None:
    files = sorted(folder.iterdir())
    failures = 0
    for file in files:
        given = load(file)
        try:
            CHECKS[file.stem.split("-")[1]](given, load(results / file.name))
        except AssertionError as error:
            failures += 1
            print(file.name, [f"{array.dtype}{array.shape}" for array in given.values()], error)
    print(f"{len(files) - failures} passed, {failures} failed")
    sys.exit(failures > 0 or not files)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        check(Path(sys.argv[2]), Path(sys.argv[3]))
