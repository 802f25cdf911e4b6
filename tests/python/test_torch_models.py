"""argpeak.torch in whole models, and under everything that PyTorch's own layers work under."""

import copy
import pickle
import warnings
from functools import partial

import numpy as np
import pytest

pytestmark = [
    pytest.mark.integration,
    pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning"),
]


def round_trip(n, *window, ceil_mode=False):
    def run(functional, _, x):
        pool, unpool = (getattr(functional, f"max_{name}{n}d") for name in ("pool", "unpool"))
        x = x[0] if n == 1 else x
        pooled = pool(x, *window, ceil_mode=ceil_mode, return_indices=True)
        return unpool(*pooled, *window, output_size=x.shape[-n:])

    return run


# Each takes the module of the pooling functions, that of max, and x of shape (2, 4, 6, 7).
CALLS = {
    "pool1d": lambda f, _, x: f.max_pool1d(x[0], 3, 2, 1),
    "pool2d": lambda f, _, x: f.max_pool2d(x, 3, 2, 1, ceil_mode=True),
    "pool3d": lambda f, _, x: f.max_pool3d(x, 2, return_indices=True)[0],
    "adaptive1d": lambda f, _, x: f.adaptive_max_pool1d(x[0], 3),
    "adaptive2d": lambda f, _, x: f.adaptive_max_pool2d(x, (None, 4)),
    "adaptive3d": lambda f, _, x: f.adaptive_max_pool3d(x, 3, return_indices=True)[0],
    "unpool1d": round_trip(1, 2),
    "unpool2d": round_trip(2, 2, ceil_mode=True),
    "unpool3d": round_trip(3, (2, 3, 2)),
    "max": lambda _, t, x: t.max(x, -2).values,
    "min": lambda _, t, x: t.min(x, 1, True).values,
    "min of all": lambda _, t, x: t.min(x),
    "topk": lambda _, t, x: t.topk(x, 3).values,
    "smallest": lambda _, t, x: t.topk(x, 2, 1, False).values,
}


@pytest.fixture
def ours(torch):
    import argpeak.torch

    torch.manual_seed(0)
    return argpeak.torch


@pytest.fixture(params=CALLS)
def both(request, torch, ours):
    call = CALLS[request.param]
    return partial(call, ours, ours), partial(call, torch.nn.functional, torch)


def assert_equal(torch, actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-12, atol=1e-12)


@pytest.mark.filterwarnings("ignore:Attempted to insert a get_attr")  # From linearize itself.
def test_derivatives_and_transforms(torch, both):
    x, batch = torch.randn(2, 4, 6, 7).double(), torch.randn(2, 3, 4, 6, 7).double()
    func = torch.func

    def results(call, vmap):
        def loss(x):
            return call(x).sin().sum()

        leaf, leaves = x.clone().requires_grad_(), batch.clone().requires_grad_()
        with torch.autograd.forward_ad.dual_level():
            dual = call(torch.autograd.forward_ad.make_dual(x, x.cos()))
            tangent = torch.autograd.forward_ad.unpack_dual(dual).tangent
        first = torch.autograd.grad(loss(leaf), leaf, create_graph=True)[0]
        return [
            (call(x), first, torch.autograd.grad(first.square().sum(), leaf), tangent),
            (func.grad(loss)(x), func.jvp(call, (x,), (x.cos(),))),
            (vmap(call)(batch), vmap(func.grad(loss))(batch)),
            torch.autograd.grad(vmap(loss)(leaves).sum(), leaves),
            func.linearize(call, x)[1](x.cos()),
            func.grad(lambda batch: vmap(loss)(batch).sum())(batch),
            func.jvp(func.grad(loss), (x,), (x.cos(),)),
        ]

    def loop(call):
        return lambda batch: torch.stack([call(one) for one in batch.unbind(1)])

    # Warnings are errors, so a vmap that fell back on a loop would fail.
    assert_equal(torch, results(both[0], partial(torch.vmap, in_dims=1)), results(both[1], loop))


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_autocast_and_meta(torch, both, dtype):
    x = torch.randn(2, 4, 6, 7).to(getattr(torch, dtype))
    with torch.autocast("cpu"):
        assert both[0](x).dtype == both[1](x).dtype
    assert both[0](x.to("meta")).shape == both[1](x).shape


def test_a_device_that_argpeak_lacks(torch, ours):
    unpool = partial(ours.MaxUnpool1d(2), indices=None)
    for call in (
        ours.MaxPool2d(2),
        ours.AdaptiveMaxPool2d(2),
        unpool,
        ours.min,
        partial(ours.topk, k=1),
    ):
        with (
            torch._subclasses.FakeTensorMode(),
            pytest.raises(RuntimeError, match=r"'mps.*only on"),
        ):
            call(torch.empty(4, 6, 7, device="mps"))


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_quantized_tensors_and_other_spellings(torch, ours):
    x = torch.rand(2, 3, 4, 4)
    small = torch.quantize_per_tensor(x, 0.1, 0, torch.quint8)
    assert torch.equal(ours.MaxPool2d(2)(small), torch.nn.MaxPool2d(2)(small))
    assert ours.adaptive_max_pool2d(x, np.array([2, 3])).shape == (2, 3, 2, 3)
    assert ours.topk(x, 2, axis=1).values.shape == (2, 2, 4, 4)


def test_unpooling_overlaps_has_the_true_gradient(torch, ours):
    values, indices = ours.max_pool2d(torch.randn(1, 2, 5, 5).double(), 3, 1, return_indices=True)
    unpool = partial(ours.MaxUnpool2d(3, 1), indices=indices)
    assert torch.autograd.gradcheck(unpool, values.requires_grad_(), check_forward_ad=True)
    with pytest.raises(ValueError, match="own window"):
        ours.max_unpool2d(values, indices * 0, 3, 1)


def everything(torch, functional, module):
    class Everything(torch.nn.Module):
        def forward(self, x):
            return tuple(call(functional, module, x * 2) for call in CALLS.values())

    return Everything().eval()


def test_compile_and_export(torch, ours):
    model, x = everything(torch, ours, ours), torch.randn(2, 4, 6, 7).double().requires_grad_()

    def results(run):
        found = run(x)
        return found, torch.autograd.grad(sum(one.sin().sum() for one in found), x)

    expected = results(everything(torch, torch.nn.functional, torch))
    assert_equal(
        torch, results(torch.compile(model, fullgraph=True, backend="aot_eager")), expected
    )
    for strict in (False, True):
        program = torch.export.export(model, (x.detach(),), strict=strict)
        assert_equal(torch, results(program.module()), expected)
    gradient = torch.func.grad(lambda x: ours.max_pool2d(x, 2).sum())
    compiled = torch.compile(gradient, fullgraph=True, backend="aot_eager")
    assert_equal(torch, compiled(x.detach()), gradient(x.detach()))


def network(torch):
    nn = torch.nn
    inner = nn.Sequential(nn.Conv2d(3, 4, 3), nn.MaxPool2d(3, 2, 1), nn.MaxPool2d(1))
    return nn.Sequential(inner, nn.AdaptiveMaxPool2d(2), nn.Flatten(2), nn.MaxPool1d(2)).eval()


def test_convert(torch, ours):
    class Own(torch.nn.MaxPool1d):
        pass

    model, x, seen = network(torch), torch.randn(2, 3, 10, 10), []
    expected, state = model(x), model.state_dict()
    copies = [ours.convert(copy.deepcopy(model))]
    copies += [copy.deepcopy(copies[0]), pickle.loads(pickle.dumps(copies[0]))]
    for one in copies:
        assert [type(layer) for layer in one[0][1:]] == [ours.MaxPool2d] * 2
        assert torch.equal(one(x), expected)
    model[1].register_forward_hook(lambda layer, *_: seen.append(type(layer)))
    model.append(Own(1))
    assert ours.convert(model) is model
    model.load_state_dict(state)
    assert torch.equal(model(x), expected)
    assert (seen, type(model[-1])) == ([ours.AdaptiveMaxPool2d], Own)
    assert type(ours.convert(torch.nn.MaxPool2d(2))) is ours.MaxPool2d
    assert type(ours.convert(torch.nn.MaxUnpool2d(2))) is torch.nn.MaxUnpool2d
    assert torch.equal(torch.fx.symbolic_trace(copies[0])(x), expected)


@pytest.mark.parametrize("dynamo", [False, True])
def test_onnx_needs_no_argpeak(torch, ours, tmp_path, dynamo):
    import onnx
    import onnxruntime

    class Head(torch.nn.Module):
        def forward(self, x):
            return ours.topk(ours.min(x, 2).values, 2).values + ours.max(x)

    model, x = ours.convert(network(torch).append(Head().eval())), torch.randn(2, 3, 10, 10)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (x,), tmp_path / "model.onnx", input_names=["x"], dynamo=dynamo)
    assert {node.domain for node in onnx.load(tmp_path / "model.onnx").graph.node} == {""}
    (found,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, {"x": x.numpy()})
    np.testing.assert_allclose(found, model(x).detach(), atol=1e-5)


@pytest.mark.parametrize("largest", [False, True])
def test_topk_ranks_nan_as_pytorch_does(torch, ours, largest):
    x = torch.tensor([[4, torch.nan, 1, 3], [torch.nan, 2, torch.nan, torch.inf]])
    for k in range(5):
        values, indices = ours.topk(x, k, largest=largest)
        torch.testing.assert_close(values, x.topk(k, largest=largest).values, equal_nan=True)
        assert indices.equal(x.argsort(stable=True, descending=largest)[:, :k])


def test_topk_exports_with_sizes_from_the_data(torch, ours):
    class Model(torch.nn.Module):
        def forward(self, x, k):
            return ours.topk(x[x > 5], 3).values, ours.topk(x, k.item(), largest=False).values

    program = torch.export.export(Model(), (torch.arange(10.0), torch.tensor(2))).module()
    found = program(torch.arange(10.0) * 2, torch.tensor(3))
    assert [one.tolist() for one in found] == [[18, 16, 14], [0, 2, 4]]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("shape", [(), (1,)])
def test_topk_exports_with_a_tensor_as_k(torch, ours, strict, shape):
    class Model(torch.nn.Module):
        def forward(self, x, k):
            return ours.topk(x, k).values, ours.topk(x, (x > 14).sum(), largest=False).indices

    x, k = torch.arange(10.0) * 2, torch.full(shape, 3)
    program = torch.export.export(Model(), (torch.arange(10.0), k - 1), strict=strict).module()
    for run in Model(), program:
        assert [one.tolist() for one in run(x, k)] == [[18, 16, 14], [0, 1]]


def test_topk_refuses_a_tensor_that_is_not_one_integer(torch, ours):
    for k in torch.tensor(2.0), torch.tensor(True), torch.tensor([1, 2]):
        with pytest.raises(TypeError, match=r"k is a tensor .* but must hold one integer"):
            ours.topk(torch.arange(5.0), k)
