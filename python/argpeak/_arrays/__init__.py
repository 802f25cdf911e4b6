"""Reads an array argument of any library, and keeps the meaning that its library gives it.

One object may offer several protocols that mean different things: xarray's Arrow stream is a table
of coordinates and values. So the library is recognised first, and only its adapter reads the
object.

An adapter is a module of this package with a function read(name, x). That function returns an
Operand: the array's elements (its `data`), together with its unit, its axis names and the like.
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

# Each row has a module's name, the names of its array classes, and the adapter that reads them. The
# first match is used. NumPy comes last, because other libraries subclass its arrays.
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
    # _Variable is the class of a variable in an MFDataset, which spans several NetCDF files.
    ("netCDF4._netCDF4", ("Variable", "_Variable"), "netcdf"),
    ("scipy.io", ("netcdf_variable",), "netcdf"),
    ("nibabel.arrayproxy", ("ArrayProxy",), "nibabel"),
    ("nibabel.parrec", ("PARRECArrayProxy",), "nibabel"),
    ("torch.fx", ("Proxy",), "torch"),
    ("jax.core", ("Tracer",), "jax"),
    ("builtins", ("list", "tuple"), "sequences"),
    ("numpy", ("ndarray", "generic"), "numpy"),
)


def read(name: str, x: Array) -> Operand:
    """Reads x with the adapter for its library.

    `name` is the argument's name, for error messages.
    """
    if (type(x) is np.ndarray and x.dtype.isnative) or isinstance(x, Column):
        return Operand(x)
    operand: Operand = _adapter_of(x).read(name, x)
    return operand


def elements_of(name: str, x: Array) -> Array:
    """Returns the bare elements of x, or None if x is None.

    It raises ValueError if x has a physical unit, because the unit would be lost.
    """
    if x is None:
        return None
    operand = read(name, x)
    operand.refuse_unit(name)
    return operand.data


def library_of(data: Array) -> Library:
    """Returns the object that passes `data` to the C++ code and wraps the results.

    `data` is the field of an Operand that is in memory, and so is never a Dask array.
    """
    if isinstance(data, np.ndarray | Column):
        return NUMPY
    library: Library = _adapter_of(data).library_of(data)
    return library


def _adapter_of(x: Array) -> ModuleType:
    for module, classes, adapter in _KNOWN:
        # x cannot come from a library that has not been imported, so none is imported here.
        if (library := sys.modules.get(module)) is not None:
            for one in classes:
                if isinstance(x, getattr(library, one, ())):
                    return _imported(adapter)
    return _imported("unknown")


@cache
def _imported(adapter: str) -> ModuleType:
    return import_module(f"{__name__}.{adapter}")
