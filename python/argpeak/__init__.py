"""The largest and smallest elements of a tensor, and where they are, at memory speed."""

from argpeak._arrays.device_array import DeviceArray
from argpeak._native import version as __version__
from argpeak._ops.devices import devices, to_device
from argpeak._ops.pooling import (
    adaptive_max_pool,
    adaptive_max_pool_backward,
    max_pool,
    max_pool_backward,
    max_unpool,
    min_pool,
)
from argpeak._ops.probabilities import log_probabilities, most_likely, sample
from argpeak._ops.quantiles import median, quantile
from argpeak._ops.reductions import (
    absmax,
    absmin,
    argabsmax,
    argabsmin,
    argmax,
    argmin,
    argminmax,
    max,
    min,
    minmax,
)
from argpeak._ops.resizing import argmax_resized, threshold_resized
from argpeak._ops.selection import find_peaks, kth, local_maxima, local_minima, topk, topk_mask
from argpeak._ops.settings import (
    get_instruction_set,
    get_num_threads,
    instruction_sets,
    set_instruction_set,
    set_num_threads,
)
from argpeak._sets import Blocks, Labels, Offsets, Ranges, Rolling, Running
from argpeak._types import MinMax, Peaks, ProbabilitiesAndIndices, ValuesAndIndices, ValuesAndRanks

__all__ = [
    "Blocks",
    "DeviceArray",
    "Labels",
    "MinMax",
    "Offsets",
    "Peaks",
    "ProbabilitiesAndIndices",
    "Ranges",
    "Rolling",
    "Running",
    "ValuesAndIndices",
    "ValuesAndRanks",
    "__version__",
    "absmax",
    "absmin",
    "adaptive_max_pool",
    "adaptive_max_pool_backward",
    "argabsmax",
    "argabsmin",
    "argmax",
    "argmax_resized",
    "argmin",
    "argminmax",
    "devices",
    "find_peaks",
    "get_instruction_set",
    "get_num_threads",
    "instruction_sets",
    "kth",
    "local_maxima",
    "local_minima",
    "log_probabilities",
    "max",
    "max_pool",
    "max_pool_backward",
    "max_unpool",
    "median",
    "min",
    "min_pool",
    "minmax",
    "most_likely",
    "quantile",
    "sample",
    "set_instruction_set",
    "set_num_threads",
    "threshold_resized",
    "to_device",
    "topk",
    "topk_mask",
]
