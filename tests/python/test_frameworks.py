"""PyTorch and JAX arrays, through DLPack."""

import numpy as np
import pytest

import argpeak
from samples import DTYPES

ROWS = [[0, 1, 1], [1, 0, 0]]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_tensors_give_tensors(torch, dtype):
    if "float8" in dtype.name and torch.__version__ < "2.10":
        pytest.skip("Older PyTorch may not share float8 through DLPack.")
    x = torch.tensor(ROWS).to(getattr(torch, dtype.name)).T
    values, indices = argpeak.max(x, axis=0, return_indices=True)
    assert (values.dtype, values.tolist()) == (x.dtype, [1, 1])
    assert (indices.dtype, indices.tolist()) == (torch.int64, [1, 0])
    assert argpeak.argmax(x, index_dtype=torch.uint8).dtype == torch.uint8


def test_torch_gradients_are_never_lost_silently(torch):
    x = torch.tensor([1.0, 3.0], requires_grad=True)
    with pytest.raises(ValueError, match=r"detach\(\).*argpeak.torch"):
        argpeak.max(x)
    assert argpeak.argmax(x) == 1
    with torch.no_grad():
        assert argpeak.max(x) == 3


@pytest.mark.parametrize(
    ("name", "options", "is_in_torch"),
    [
        ("min", {}, True),
        ("topk", {"k": 1, "order": "min"}, True),
        ("max_pool", {"kernel": (2,)}, True),
        ("adaptive_max_pool", {"output_size": (2,)}, True),
        ("most_likely", {}, False),
        ("kth", {"k": 1}, False),
        ("absmax", {}, False),
        ("minmax", {}, False),
        ("max", {"axis": 1, "over": argpeak.Running()}, False),
        ("max", {"where": np.array(True)}, False),
        ("topk", {"k": 1, "order": "absmax"}, False),
        ("min_pool", {"kernel": (2,)}, False),
        ("local_maxima", {}, False),
        ("argmax_resized", {"size": (8,), "return_probabilities": True}, False),
        ("to_device", {"device": "cpu"}, False),
    ],
)
def test_gradients_are_sent_only_to_functions_that_exist(torch, name, options, is_in_torch):
    with pytest.raises(ValueError, match=r"requires grad.*detach") as refusal:
        getattr(argpeak, name)(torch.ones(2, 4, requires_grad=True), **options)
    assert ("argpeak.torch" in str(refusal.value)) == is_in_torch


def test_torch_out_is_seen_by_autograd(torch):
    out = torch.zeros(2)
    product = (torch.ones(2, requires_grad=True) * out).sum()
    assert argpeak.max(torch.tensor(ROWS).float(), axis=1, out=out) is out
    assert out.tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.backward()


def test_unusual_torch_tensors(torch):
    assert argpeak.max(torch.tensor([1j, 2j]).conj().imag) == -1
    assert argpeak.argmax(torch.zeros(0, 3), axis=1).shape == (0,)
    assert argpeak.argmax(torch.tensor([1, 2]).expand(3, 2), ties="last") == 5
    with pytest.raises(TypeError, match="complex"):
        argpeak.max(torch.zeros(2, dtype=torch.complex64))
    with pytest.raises(ValueError, match="dense"):
        argpeak.max(torch.eye(2).to_sparse())


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "float8_e4m3fn", "float8_e5m2", "bfloat16", "float32"]
)
def test_jax_arrays_give_jax_arrays(jax, dtype):
    x = jax.numpy.array(ROWS, dtype)
    values, indices = argpeak.max(x, axis=1, return_indices=True)
    assert isinstance(values, jax.Array)
    assert (values.dtype, indices.dtype, indices.tolist()) == (x.dtype, np.int32, [1, 0])
    with pytest.raises(ValueError, match="immutable"):
        argpeak.max(x, axis=1, out=values)


def test_what_jax_cannot_do_is_refused(jax):
    with pytest.raises(TypeError, match="without x64"):
        argpeak.argmax(jax.numpy.array(ROWS), index_dtype="int64")
    with pytest.raises(ValueError, match="outside jit"):
        jax.jit(argpeak.argmax)(jax.numpy.array(ROWS))


def test_jax_with_x64_gives_int64(jax):
    with jax.enable_x64():
        assert argpeak.argmax(jax.numpy.array(ROWS)).dtype == np.int64


def test_torch_masks_and_labels(torch):
    x = torch.tensor([4.0, 9.0, 1.0, 3.0])
    found = argpeak.argmax(x, where=x < 5, over=argpeak.Labels(torch.tensor([0, 1, 2, 2])))
    assert (type(found), found.tolist()) == (torch.Tensor, [0, -1, 3])
    assert argpeak.topk(x, 2, where=np.array([True, False, True, True])).indices.tolist() == [0, 3]


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("role", ["x", "where", "item"])
def test_no_tracer_records_a_constant(torch, role):
    from torch.fx.experimental.proxy_tensor import make_fx

    def best(x):
        if role == "where":
            return argpeak.argmax(np.zeros(3), where=x > 1)
        return argpeak.argmax(x if role == "x" else [x])

    class Model(torch.nn.Module):
        def forward(self, x):
            return best(x)

    x = torch.tensor([1.0, 3, 2])
    assert best(x) == 1
    for trace in (
        lambda: make_fx(best)(x),
        lambda: make_fx(best, pre_dispatch=True)(x),
        lambda: make_fx(best, tracing_mode="symbolic")(x),
        *([lambda: torch.jit.trace(best, x)] if hasattr(torch.jit, "trace") else []),
        lambda: torch.fx.symbolic_trace(best),
        lambda: torch.export.export(Model(), (x,), strict=False),
        lambda: torch.func.vmap(best)(x[None]),
        lambda: torch.func.functionalize(best)(x),
    ):
        with pytest.raises(ValueError, match="being traced"):
            trace()


@pytest.mark.filterwarnings("ignore:.*prototype")
def test_a_masked_tensor_is_refused(torch):
    x = torch.masked.masked_tensor(torch.tensor([1.0, 9]), torch.tensor([True, False]))
    with pytest.raises(TypeError, match=r"MaskedTensor.*where="):
        argpeak.argmax(x)
