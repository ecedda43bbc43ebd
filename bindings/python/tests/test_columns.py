"""Whole columns, which must give what `decode` gives for each ID."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rimeid
from rimeid.columns import nodes, times

IDS = [175928847299117063, 2**63 - 1, 0]
PARTS = [rimeid.decode(id, "discord") for id in IDS]
TIMES, NODES = [parts.time for parts in PARTS], [parts.node for parts in PARTS]


@pytest.mark.parametrize("layout", [*rimeid.Layout.presets(), "time:41,region:2,sequence:4,host:3,tick=250us"])
def test_numpy_in_every_layout(layout):
    ids = np.random.default_rng(1).integers(2 ** rimeid.Layout(layout).bits, size=200, dtype=np.uint64)
    parts = [rimeid.decode(id, layout) for id in ids]
    assert times(ids, layout).dtype == "datetime64[ms]"
    assert times(ids, layout).astype(np.int64).tolist() == [part.unix_ms for part in parts]
    assert nodes(ids, layout).tolist() == [part.node for part in parts]


def test_numpy_in_every_shape():
    assert nodes(IDS, "discord").tolist() == nodes(np.array(IDS, ">i8"), "discord").tolist() == NODES
    assert nodes(np.array([IDS, IDS]).T[::-1], "discord").tolist() == [[node, node] for node in NODES[::-1]]
    assert nodes(np.ma.array([IDS[0], -1], mask=[False, True]), "discord").tolist() == [NODES[0], None]
    assert times([]).size == nodes(pa.array([], pa.int64()).to_numpy()).size == 0


@pytest.mark.parametrize("column", [pa.array([*IDS, None]), pa.chunked_array([IDS, [None]], pa.uint64())])
def test_arrow_keeps_its_nulls(column):
    assert times(column, "discord").to_pylist() == [*TIMES, None]
    assert nodes(column, "discord").to_pylist() == [*NODES, None]
    assert type(nodes(column)).__name__.endswith("Array")


@pytest.mark.parametrize("dtype", ["Int64", "UInt64", "int64[pyarrow]"])
def test_pandas_keeps_its_index_and_what_is_missing(dtype):
    column = pd.Series([*IDS, None], list("abcd"), dtype, "order")
    assert times(column, "discord").to_dict() == dict(zip("abcd", [*TIMES, pd.NaT], strict=True))
    assert nodes(column, "discord").tolist() == [*NODES, pd.NA] and nodes(column).name == "order"


@pytest.mark.parametrize("dtype", [pl.Int64, pl.UInt64, pl.Int128, pl.String, pl.Decimal(20, 0)])
def test_polars_keeps_its_name_and_its_nulls(dtype):
    column = pl.Series("order", [*IDS, None]).cast(dtype)
    assert times(column, "discord").to_list() == [*TIMES, None] and nodes(column).name == "order"
    assert column.to_frame().lazy().select(nodes(pl.col("order"), "discord")).collect().rows() == [*zip([*NODES, None])]
    assert times(column.clear()).dtype == pl.Datetime("ms", "UTC")


def test_ids_that_are_kept_as_text_or_objects():
    texts = [*map(str, IDS), None]
    for cells, dtype in [(texts, "string"), (texts, "str"), (texts, "category"), ([*IDS, None], object)]:
        assert nodes(pd.Series(cells, dtype=dtype), "discord").tolist() == [*NODES, pd.NA]
    assert times(pd.Series([*IDS, None], dtype="Int64").astype("category"), "discord").tolist() == [*TIMES, pd.NaT]
    for column in [pa.array(texts), pa.array(texts).dictionary_encode(), pa.array([*map(Decimal, IDS), None])]:
        assert nodes(column, "discord").to_pylist() == [*NODES, None]
    assert nodes(texts, "discord").tolist() == [*NODES, None]
    for dtype in "U", "S":
        assert nodes(np.array([texts[:3]], dtype), "discord").tolist() == [NODES]


def test_pandas_with_plain_integers():
    assert nodes(pd.Series(IDS), "discord").equals(pd.Series(NODES))
    assert times(pd.Index(IDS), "discord").tolist() == TIMES


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (pd.Series([IDS[0], None]), "float"),
        (pl.Series([1.0]), "float"),
        (pa.array([1.0]), "float"),
        (np.array([1.0]), "float"),
        ([IDS[0], 1.0], "row 1: a float"),
        (pa.array(["1", "12a"]), "row 1"),
        (pd.Series(["1", ""]), "row 1"),
        (pl.Series([True]), "not a bool"),
        (np.array([1], "datetime64[ns]"), "datetime64"),
        (np.array([1, -1]), "negative"),
        (np.array([2**63], np.uint64), "63 bits"),
    ],
)
def test_what_is_no_column_of_ids_is_refused(column, words):
    with pytest.raises(rimeid.InvalidValueError, match=words) as refusal:
        times(column)
    assert ("float" in str(refusal.value)) == ("float" in words)
