import enum
from collections.abc import Callable
from typing import Any, TypeAlias

_Options: TypeAlias = tuple[object, ...]
_Out: TypeAlias = tuple[object, ...] | None

version: str

class Order(enum.Enum):
    max = 0
    min = 1
    absmax = 2
    absmin = 3

class Returns(enum.Enum):
    values = 0
    indices = 1
    values_and_indices = 2
    both_values = 3
    both_indices = 4

class Queue:
    device: str
    description: str
    @staticmethod
    def of(device: str, /) -> Queue: ...
    @staticmethod
    def cuda(stream: int, device: int, /) -> Queue: ...
    def wait(self) -> None: ...

class Tensor:
    queue: Queue
    dtype: str
    shape: list[int]
    strides: list[int]
    def lend(self, stream: int, /) -> None: ...
    def copy_to(self, array: object, /) -> None: ...
    def capsule(self, versioned: bool, /) -> object: ...

def devices() -> list[str]: ...
def to_device(x: object, queue: Queue, /) -> Tensor: ...
def instruction_sets() -> list[str]: ...
def get_instruction_set() -> str: ...
def set_instruction_set(name: str, /) -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(n: int, /) -> None: ...
def work_alone(alone: bool, /) -> None: ...
def reduce(
    x: object,
    out: _Out,
    rules: _Options,
    order: Order,
    returns: Returns,
    axis: object,
    keepdims: bool,
    /,
) -> Any: ...
def shortcut(
    general: Callable[..., Any], order: Order, gives_indices: bool, doc: str, /
) -> Any: ...
def pool(
    x: object,
    out: _Out,
    rules: _Options,
    order: Order,
    with_indices: bool,
    window: _Options,
    layout: _Options,
    /,
) -> Any: ...
def topk(x: object, out: _Out, rules: _Options, options: _Options, /) -> Any: ...
def find_peaks(x: object, rules: _Options, options: _Options, /) -> Any: ...
def adaptive_pool(
    x: object,
    out: _Out,
    rules: _Options,
    with_indices: bool,
    output_size: object,
    layout: _Options,
    /,
) -> Any: ...
def unpool(
    x: object,
    out: _Out,
    device: object,
    indices: object,
    input_size: object,
    adds: bool,
    window: _Options,
    layout: _Options,
    /,
) -> Any: ...
