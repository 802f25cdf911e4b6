"""Reads PyArrow's arrays and tables, with their nulls."""

import numpy as np
import pyarrow as pa

from argpeak._arrays.arrow import Buffers, column_of, refuse_pandas_index
from argpeak._arrays.columns import column_name, rows_of, table, type_error
from argpeak._arrays.operand import Operand
from argpeak._types import Array

_KINDS = (
    pa.types.is_boolean,
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_date,
    pa.types.is_timestamp,
    pa.types.is_duration,
)


def read(name: str, x: Array) -> Operand:
    if isinstance(x, pa.RecordBatchReader):
        x = x.read_all()
    if isinstance(x, pa.Table | pa.RecordBatch):
        refuse_pandas_index(name, x.column_names, x.schema.metadata)
        pairs = zip(x.column_names, x.columns, strict=True)
        columns = [read(column_name(name, label), one) for label, one in pairs]
        return table(name, x.column_names, columns, x.num_rows)
    if pa.types.is_fixed_size_list(x.type):
        lists, width = x.combine_chunks() if isinstance(x, pa.ChunkedArray) else x, x.type.list_size
        elements = lists.values.slice(lists.offset * width, len(lists) * width)
        nulls = np.asarray(lists.is_null()) if lists.null_count else None
        return rows_of(read(name, elements), (len(lists), width), nulls)
    if not any(is_kind(x.type) for is_kind in _KINDS):
        raise type_error(name, x.type)
    dtype = pa.array([], x.type).to_numpy(zero_copy_only=False).dtype
    buffers = [
        Buffers(
            one.buffers()[0] if one.null_count else None, one.buffers()[1], one.offset, len(one)
        )
        for one in (x.chunks if isinstance(x, pa.ChunkedArray) else [x])
    ]
    return column_of(dtype, buffers, getattr(x.type, "tz", None) is not None)
