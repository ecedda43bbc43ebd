"""The times and node ids of a whole column of IDs: NumPy's, Arrow's, pandas' or Polars'. It needs NumPy.

The IDs may be integers or their decimal digits.
"""

import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidValueError
from ._native import Layout, from_text

__all__ = ["nodes", "times"]

# The libraries' columns have no type in common.
Column: TypeAlias = Any
_Decode: TypeAlias = Callable[[memoryview], bytearray]

_FLOATS = "a float has lost an ID's last digits, so read IDs as Int64 or as strings"
_TIME = "datetime64[ms]"


def times(ids: Column, layout: Layout | str | None = None) -> Column:
    """Each ID's time in UTC, as a column of the same kind. A missing ID has a missing time."""
    return _map(ids, Layout(layout)._times, _TIME)


def nodes(ids: Column, layout: Layout | str | None = None) -> Column:
    """Each ID's node id, as a column of the same kind. A missing ID has a missing node id."""
    return _map(ids, Layout(layout)._nodes, "int64")


def _map(ids: Column, decode: _Decode, dtype: str) -> Column:
    # Whoever has a library's column has imported the library.
    pa, pd, pl = (sys.modules.get(name) for name in ["pyarrow", "pandas", "polars"])
    if pa and isinstance(ids, pa.Array | pa.ChunkedArray):
        return _map_arrow(pa, ids, decode, dtype)
    if pd and isinstance(ids, pd.Series | pd.Index):
        return _map_pandas(pd, ids, decode, dtype)
    if pl and isinstance(ids, pl.Series | pl.Expr):
        return _map_polars(pl, ids, decode, dtype)
    return _map_numpy(ids, decode, dtype)


def _map_arrow(pa: ModuleType, ids: Column, decode: _Decode, dtype: str) -> Column:
    numbers = np.asarray(ids.fill_null(0)) if pa.types.is_integer(ids.type) else _read(ids.to_pylist())
    kind = pa.timestamp("ms", tz="UTC") if dtype == _TIME else pa.int64()
    array = pa.array(_decode(numbers, decode, dtype), kind, mask=np.asarray(ids.is_null()))
    return pa.chunked_array([array]) if isinstance(ids, pa.ChunkedArray) else array


def _map_pandas(pd: ModuleType, ids: Column, decode: _Decode, dtype: str) -> Column:
    missing = np.asarray(ids.isna())
    is_integer = pd.api.types.is_integer_dtype(ids.dtype)
    if is_integer:
        numbers = np.asarray(ids.fillna(0))
    else:
        # The gaps go first, since a category of integers that has one turns into floats.
        cells = np.full(len(ids), None)
        cells[~missing] = np.asarray(ids[~missing].astype(object))
        numbers = _read(cells)
    array = _decode(numbers, decode, dtype)
    if dtype == _TIME:
        array[missing] = np.datetime64("NaT")
        array = pd.DatetimeIndex(array, tz="UTC").array
    elif not (is_integer and isinstance(ids.dtype, np.dtype)):
        array = pd.arrays.IntegerArray(array, missing)
    if isinstance(ids, pd.Index):
        return pd.Index(array, name=ids.name)
    return pd.Series(array, index=ids.index, name=ids.name)


def _map_polars(pl: ModuleType, ids: Column, decode: _Decode, dtype: str) -> Column:
    kind = pl.Datetime("ms", "UTC") if dtype == _TIME else pl.Int64
    if isinstance(ids, pl.Expr):
        return ids.map_batches(lambda batch: _map_polars(pl, batch, decode, dtype), kind, is_elementwise=True)
    numbers = ids.fill_null(0).to_numpy() if ids.dtype in (pl.Int64, pl.UInt64) else _read(ids.to_list())
    values = pl.Series(ids.name, _decode(numbers, decode, "int64")).cast(kind)
    return values.scatter(ids.is_null().arg_true(), None)


def _map_numpy(ids: Column, decode: _Decode, dtype: str) -> Column:
    # NumPy would make floats of a list whose ints lie on both sides of 2**63.
    array: np.ma.MaskedArray[Any, Any] = np.ma.array(ids, object if isinstance(ids, list | tuple) else None)
    numbers, missing = np.ma.getdata(array), np.ma.getmaskarray(array)
    if numbers.dtype.kind in "iu":
        numbers = array.filled(0)
    elif numbers.dtype.kind in "mM":
        raise InvalidValueError(f"the column holds {numbers.dtype}, not IDs", "value")
    else:
        cells = np.where(missing, np.array(None), numbers.astype(object))
        missing = np.equal(cells, np.array(None))
        numbers = _read(cells.flat).reshape(cells.shape)
    values = _decode(numbers, decode, dtype)
    return np.ma.array(values, mask=missing, copy=True) if np.ma.isMaskedArray(ids) or missing.any() else values


def _read(cells: Iterable[object]) -> NDArray[np.uint64]:
    """The IDs in cells of any type, with 0 for None."""
    ids = []
    try:
        for cell in cells:
            ids.append(from_text(_digits(cell), "decimal"))
    except InvalidValueError as error:
        raise InvalidValueError(f"row {len(ids)}: {error}", "value") from None
    return np.array(ids, np.uint64)


def _digits(cell: object) -> str:
    match cell:
        case str():
            return cell
        case None:
            return "0"
        case bytes():
            return cell.decode("ascii", "replace")
        case int() | np.integer() | Decimal() if not isinstance(cell, bool):
            return str(cell)
        case float() | np.floating():
            raise InvalidValueError(_FLOATS)
    raise InvalidValueError(f"an ID is an integer or its digits, not a {type(cell).__name__}")


def _decode(ids: NDArray[Any], decode: _Decode, dtype: str) -> NDArray[Any]:
    if ids.size == 0:
        return np.empty(ids.shape, dtype)
    if ids.min() < 0:
        raise InvalidValueError("an ID is never negative", "value")
    flat = np.require(ids.ravel(), np.uint64, ["ALIGNED", "C_CONTIGUOUS"])
    return np.frombuffer(decode(flat.data), dtype).reshape(ids.shape)
