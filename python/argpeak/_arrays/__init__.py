"""Reads an argument as its own library means it.

One object may offer several protocols that mean different things: xarray's Arrow stream is a table
of coordinates and values. So a library is recognised first, and only its adapter reads the object.
Each adapter is a module here with read(name, x), which gives an Operand.
"""

import sys
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np

from argpeak._arrays.columns import Column
from argpeak._arrays.library import NUMPY, Library
from argpeak._arrays.operand import Operand
from argpeak._types import Array

# A module, its classes, and their adapter. The first match counts, so NumPy's come last.
_KNOWN = (
    ("torch", ("Tensor",), "torch"),
    ("argpeak", ("DeviceArray",), "device_array"),
    ("cupy", ("ndarray",), "cupy"),
    ("jax", ("Array",), "jax"),
    ("pandas", ("Series", "DataFrame", "Index"), "pandas"),
    ("pandas.api.extensions", ("ExtensionArray",), "pandas"),
    ("polars", ("Series", "DataFrame"), "polars"),
    ("pyarrow", ("Array", "ChunkedArray", "Table", "RecordBatch", "RecordBatchReader"), "pyarrow"),
    ("xarray", ("DataArray", "Variable", "Dataset"), "xarray"),
    ("dask.array", ("Array",), "dask"),
    ("pint.facets.plain", ("PlainQuantity",), "pint"),
    ("astropy.utils.masked", ("Masked",), "astropy"),
    ("astropy.units", ("Quantity",), "astropy"),
    ("astropy.table", ("Column", "MaskedColumn"), "astropy"),
    ("astropy.nddata", ("NDData",), "astropy"),
    ("netCDF4._netCDF4", ("Variable", "_Variable"), "netcdf"),  # The second is an MFDataset's.
    ("scipy.io", ("netcdf_variable",), "netcdf"),
    ("nibabel.arrayproxy", ("ArrayProxy",), "nibabel"),
    ("nibabel.parrec", ("PARRECArrayProxy",), "nibabel"),
    ("torch.fx", ("Proxy",), "torch"),
    ("jax.core", ("Tracer",), "jax"),
    ("builtins", ("list", "tuple"), "sequences"),
    ("numpy", ("ndarray", "generic"), "numpy"),
)


def read(name: str, x: Array) -> Operand:
    """`name` is the argument's, for messages."""
    if (type(x) is np.ndarray and x.dtype.isnative) or isinstance(x, Column):
        return Operand(x)
    operand: Operand = _adapter_of(x).read(name, x)
    return operand


def elements_of(name: str, x: Array) -> Array:
    """The data of an array whose unit, if it had one, could not be kept."""
    if x is None:
        return None
    operand = read(name, x)
    operand.refuse_unit(name)
    return operand.data


def library_of(data: Array) -> Library:
    """For an Operand's data in memory."""
    if isinstance(data, np.ndarray | Column):
        return NUMPY
    library: Library = _adapter_of(data).library_of(data)
    return library


def _adapter_of(x: Array) -> ModuleType:
    for module, classes, adapter in _KNOWN:
        # A library that is not imported has made no array.
        if (library := sys.modules.get(module)) is not None:
            for one in classes:
                if isinstance(x, getattr(library, one, ())):
                    return _imported(adapter)
    return _imported("unknown")


@cache
def _imported(adapter: str) -> ModuleType:
    return import_module(f"{__name__}.{adapter}")
