import enum
from collections.abc import Callable
from typing import Any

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

class Tensor:
    def capsule(self, versioned: bool, /) -> object: ...

def instruction_sets() -> list[str]: ...
def get_instruction_set() -> str: ...
def set_instruction_set(name: str, /) -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(n: int, /) -> None: ...
def reduce(
    x: object,
    out: tuple[object, ...] | None,
    rules: tuple[object, ...],
    order: Order,
    returns: Returns,
    axis: object,
    keepdims: bool,
    /,
) -> Any: ...
def shortcut(
    general: Callable[..., Any], order: Order, gives_indices: bool, doc: str, /
) -> Any: ...
