"""Converts an argument of xarray's groupby, such as "time.month", into argpeak.Labels.

Labels holds a group number for each position along a dimension, or -1 for a position in no group.
"""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

import argpeak


def groups_of(array: Any, dim: Hashable, by: Any) -> tuple[Any, argpeak.Labels]:
    """Groups the positions along `dim` as array.groupby(by) would.

    It returns the coordinate that names the groups, such as the months 1 to 12, and the Labels with
    each position's group number.
    """
    along = dict(array[dim].coords)
    if isinstance(array, xr.Dataset):
        names = [by] if isinstance(by, str) else by if isinstance(by, list | tuple | dict) else []
        along |= {name: array[name].variable for name in names if name in array.data_vars}
    positions = xr.DataArray(np.arange(array.sizes[dim]), along, [dim]).compute()
    grouped = positions.groupby(by)
    sizes = grouped.count()
    if sizes.ndim != 1:
        raise ValueError(f"by gives groups along {sizes.dims}, but must give one dimension")
    groups = sizes[sizes.dims[0]]
    labels = np.full(positions.size, -1)
    places = groups.to_index().get_indexer(list(grouped.groups))
    for place, members in zip(places, grouped.groups.values(), strict=True):
        if (labels[members] >= 0).any():
            raise ValueError("by gives groups that overlap; make a call for each set that does not")
        labels[members] = place
    return groups, argpeak.Labels(labels, len(groups))
