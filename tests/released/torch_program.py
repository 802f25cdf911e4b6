import torch

import argpeak.torch

x = torch.tensor([[[1.0, 7, -9, 7, 0, 4, 2, 3]]], requires_grad=True)
window = ([3], [2], [1], [1], False)
operators = torch.ops.argpeak

values, indices = operators.max_pool(x, *window)
assert (values.tolist(), indices.tolist()) == ([[[7, 7, 7, 4]]], [[[1, 1, 3, 5]]])
assert indices.dtype == torch.int64
gradient = operators.max_pool_backward(torch.ones(1, 1, 4), indices, [8], *window)
assert gradient.tolist() == [[[0, 2, 0, 1, 0, 1, 0, 0]]]
assert operators.max_along(x, 2, False)[1].tolist() == [[1]]
assert operators.max_of_all(x) == 7

for pooled in (values, argpeak.torch.MaxPool1d(3, 2, 1)(x), argpeak.torch.max_pool1d(x, 3, 2, 1)):
    assert torch.equal(torch.autograd.grad(pooled.sum(), x)[0], gradient)
assert argpeak.torch.max(x, 2, True).indices.tolist() == [[[1]]]

SIZES = "SymInt[] kernel, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool ceil_mode"
for name, schema in {
    "max_pool": f"(Tensor x, {SIZES}) -> (Tensor, Tensor)",
    "max_pool_backward": f"(Tensor grad, Tensor indices, SymInt[] input_size, {SIZES}) -> Tensor",
    "max_along": "(Tensor x, SymInt dim, bool keepdim) -> (Tensor, Tensor)",
    "max_of_all": "(Tensor x) -> Tensor",
}.items():
    assert str(getattr(operators, name).default._schema) == f"argpeak::{name}{schema}"
