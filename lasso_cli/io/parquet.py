"""Reads a Parquet file, or a directory of them with Hive partitioning, in batches."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
lazy import pyarrow.dataset

from lasso_cli.errors import DataError
from lasso_cli.io.frames import FrameJob, choose_block_row_count
from lasso_cli.io.jobs import Job, Origin, ReadPlan, SourceReader
from lasso_cli.io.names import normalize_header
from lasso_cli.io.streams import translate_read_errors


@dataclass(frozen=True)
class _Fragment:
    """One file, and the values of the partition columns that its path encodes."""

    source: IO[bytes] | str
    partition_values: dict[str, str]

    def open_file(self) -> Any:
        # With the default of nanoseconds, INT96 timestamps after 2262 overflow silently.
        return pyarrow.parquet.ParquetFile(self.source, coerce_int96_timestamp_unit="ms")


def open_parquet_file(
    file: IO[bytes], name: str, is_regular_file: bool, get_digest: Callable[[], str]
) -> SourceReader:
    """The `key=value` directories in `name` are columns, as in the dataset that the file is in."""
    with translate_read_errors(name):
        partition_values = {}
        if is_regular_file and "=" in name:
            [fragment] = _find_fragments(name)
            partition_values = fragment.partition_values
        return _open_fragments([_Fragment(file, partition_values)], name, get_digest)


def open_parquet_directory(name: str) -> SourceReader:
    with translate_read_errors(name):
        fragments = _find_fragments(name)
        return _open_fragments(fragments, name, lambda: _hash_fragments(fragments, name))


def _find_fragments(path: str) -> list[_Fragment]:
    """Partition values are read as text, which keeps their leading zeros."""
    keys = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive").partitioning.schema
    text_schema = pa.schema(dict.fromkeys(keys.names, pa.string()))
    partitioning = pyarrow.dataset.partitioning(text_schema, flavor="hive")
    dataset = pyarrow.dataset.dataset(path, text_schema, "parquet", partitioning=partitioning)
    fragments = []
    for fragment in dataset.get_fragments():
        values = pyarrow.dataset.get_partition_keys(fragment.partition_expression)
        partition_values = {key: values[key] or "" for key in keys.names if key in values}
        fragments.append(_Fragment(fragment.path, partition_values))
    return fragments


def _open_fragments(
    fragments: list[_Fragment], name: str, get_digest: Callable[[], str]
) -> SourceReader:
    schema = fragments[0].open_file().schema_arrow
    fields = _list_fields(schema, fragments[0])
    pandas_categoricals = _find_pandas_categoricals(schema)
    string_columns = set()
    categorical_columns = set()
    for index, field in enumerate(fields):
        for field_index in schema.get_all_field_indices(field):
            field_type = schema.field(field_index).type
            if pa.types.is_dictionary(field_type) or field in pandas_categoricals:
                categorical_columns.add(index)
            elif field_type in (pa.string(), pa.large_string(), pa.string_view()):
                string_columns.add(index)

    def create_jobs(plan: ReadPlan) -> Iterator[tuple[Job, float]]:
        selected_fields = [fields[index] for index in plan.all_columns]
        row_count = 0
        with translate_read_errors(name):
            for index, fragment in enumerate(fragments):
                for frame, fraction in _read_frames(fragment, fields, selected_fields):
                    yield FrameJob(frame, row_count + 1, plan), (index + fraction) / len(fragments)
                    row_count += len(frame)

    return SourceReader(
        Origin(name, "row"),
        normalize_header(fields, name),
        create_jobs,
        get_digest,
        string_columns=frozenset(string_columns),
        categorical_columns=frozenset(categorical_columns),
    )


def _list_fields(schema: Any, fragment: _Fragment) -> list[str]:
    """List the stored columns except an unnamed pandas index, then the columns without storage."""
    fields = [field for field in schema.names if not field.startswith("__index_level_")]
    for field in (*_find_range_indices(schema), *fragment.partition_values):
        if field not in fields:
            fields.append(field)
    return fields


def _find_pandas_categoricals(schema: Any) -> set[str]:
    """pyarrow reads a categorical of numbers as plain numbers."""
    columns = (schema.pandas_metadata or {}).get("columns", [])
    return {
        column.get("field_name") for column in columns if column["pandas_type"] == "categorical"
    }


def _find_range_indices(schema: Any) -> dict[str, range]:
    """pandas stores a named RangeIndex only in its metadata."""
    ranges = {}
    for index in (schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index["name"] is not None:
            ranges[str(index["name"])] = range(index["start"], index["stop"], index["step"])
    return ranges


def _read_frames(
    fragment: _Fragment, fields: list[str], selected_fields: list[str]
) -> Iterator[tuple[pd.DataFrame, float]]:
    """Yield batches of the selected fields, each with the fraction of the file that is read."""
    file = fragment.open_file()
    schema = file.schema_arrow
    if set(_list_fields(schema, fragment)) != set(fields):
        raise DataError(f"{fragment.source} does not have the columns of the dataset's first file.")
    stored_fields = [field for field in selected_fields if field in schema.names]
    total_row_count = file.metadata.num_rows
    ranges = _find_range_indices(schema)
    start = 0
    for batch in file.iter_batches(choose_block_row_count(len(fields)), columns=stored_fields):
        if not batch.num_rows:
            continue
        end = start + batch.num_rows
        frame = _convert_batch(batch, schema)
        for field in selected_fields:
            if field in stored_fields:
                continue
            if field in fragment.partition_values:
                frame[field] = fragment.partition_values[field]
            elif len(ranges[field]) == total_row_count:
                frame[field] = ranges[field][start:end]
            else:  # the rows were filtered after the metadata was written
                frame[field] = None
        yield frame[selected_fields], end / total_row_count
        start = end


def _convert_batch(batch: Any, schema: Any) -> pd.DataFrame:
    """Apply the column types in the pandas metadata, such as periods, but not its index."""
    if not batch.num_columns:
        return pd.DataFrame(index=range(batch.num_rows))
    if schema.pandas_metadata:
        metadata = schema.pandas_metadata | {"index_columns": [], "column_indexes": []}
        batch = batch.replace_schema_metadata({"pandas": json.dumps(metadata)})
    frame: pd.DataFrame = batch.to_pandas(integer_object_nulls=True)
    frame.columns = batch.schema.names
    return frame


def _hash_fragments(fragments: list[_Fragment], name: str) -> str:
    digest = hashlib.sha256()
    for fragment in fragments:
        digest.update(json.dumps(fragment.partition_values).encode())
        with translate_read_errors(name), Path(str(fragment.source)).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
