"""Merges a CSV file by dlt's fast path for PostgreSQL: Arrow batches in, COPY out."""

import os
import sys

import dlt
import pyarrow as pa
from pyarrow import csv

TYPES = {
    "ordered_at": pa.timestamp("us", "UTC"),
    "id": pa.int64(),
    "customer_id": pa.int32(),
    "sku": pa.string(),
    "note": pa.string(),
    "amount": pa.decimal128(12, 2),
}


@dlt.resource(
    primary_key="id",
    write_disposition={"disposition": "merge", "strategy": "upsert", "skip_unchanged_rows": True},
)
def orders(path):
    yield from csv.open_csv(
        path,
        read_options=csv.ReadOptions(block_size=8 << 20),
        convert_options=csv.ConvertOptions(column_types=TYPES),
    )


if __name__ == "__main__":
    destination = dlt.destinations.postgres(os.environ["DATABASE_URL"])
    pipeline = dlt.pipeline("peers", destination=destination, dataset_name="by_dlt")
    pipeline.run(orders(sys.argv[1]), loader_file_format="csv")
