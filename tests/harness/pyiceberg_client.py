"""pyiceberg, as a program of its own, since it needs another Python than the tests.

It reads pickled calls of Client's methods from its standard input, and pickles their results.
"""

import hashlib
import os
import pickle
import sys
import time
import traceback
from unittest import mock

import pyarrow.compute as pc
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestWriterV2,
)
from pyiceberg.schema import Schema
from pyiceberg.typedef import Record


class Client:
    def __init__(self, uri, endpoint, key_id, secret):
        properties = {"uri": uri, "prefix": "lake", "s3.endpoint": endpoint}
        properties |= {"rest.sigv4-enabled": "true", "rest.signing-name": "s3tables"}
        properties |= {"rest.signing-region": "us-east-1"}
        for part in ("client", "s3"):
            properties |= {f"{part}.access-key-id": key_id, f"{part}.secret-access-key": secret}
            properties[f"{part}.region"] = "us-east-1"
        self._catalog = RestCatalog("lake", **properties)
        self._load = self._catalog.load_table

    def create(self, name, fields, properties):
        """`fields` are as Iceberg's JSON has them."""
        self._catalog.create_namespace_if_not_exists(name.split(".")[0])
        schema = Schema.model_validate({"type": "struct", "fields": fields})
        self._catalog.create_table(name, schema, properties=properties)

    def scan(self, name, row_filter="true", snapshot_id=None):
        return self._load(name).scan(row_filter, snapshot_id=snapshot_id).to_arrow()

    def totals(self, name, *columns):
        """The count of rows, the sums of all columns but the last, and the count of its values."""
        rows = self._load(name).scan(selected_fields=columns).to_arrow()
        sums = (pc.sum(rows[column]).as_py() for column in columns[:-1])
        return rows.num_rows, *sums, pc.count(rows[columns[-1]]).as_py()

    def digests(self, name, column):
        """The MD5 of each text in a column that is too large to hand over."""
        batches = self._load(name).scan(selected_fields=(column,)).to_arrow_batch_reader()
        texts = (text.as_buffer() for batch in batches for text in batch[column])
        return sorted(hashlib.md5(text).hexdigest() for text in texts)

    def planned_files(self, name, row_filter="true"):
        return [task.file.file_path for task in self._load(name).scan(row_filter).plan_files()]

    def inspect(self, name, what):
        """The rows of a metadata table, such as "files" or "manifests"."""
        return getattr(self._load(name).inspect, what)().to_pylist()

    def used_files(self, name):
        """The manifest lists, manifests and live files of all snapshots."""
        table = self._load(name)
        manifests = {
            manifest.manifest_path: manifest
            for snapshot in table.snapshots()
            for manifest in snapshot.manifests(table.io)
        }
        entries = (
            each for one in manifests.values() for each in one.fetch_manifest_entry(table.io)
        )
        lists = {snapshot.manifest_list for snapshot in table.snapshots()}
        return lists | manifests.keys() | {entry.data_file.file_path for entry in entries}

    def write(self, name, how, *arguments, **options):
        """`how` is append, overwrite, upsert, delete or add_files. Returns wall and CPU time."""
        began, cpu = time.perf_counter(), time.process_time()
        getattr(self._load(name), how)(*arguments, **options)
        return time.perf_counter() - began, time.process_time() - cpu

    def commit_file(self, name, url, rows, content=0, file_format="PARQUET", **more):
        """Adds a file of any kind, which pyiceberg itself would not write."""
        fields = {"file_path": url, "record_count": rows, "file_size_in_bytes": 1} | more
        file = DataFile.from_args(
            content=DataFileContent(content),
            file_format=FileFormat(file_format),
            partition=Record(),
            **fields,
        )
        kind = ManifestContent(min(content, 1))
        with (
            mock.patch.object(ManifestWriterV2, "content", lambda _: kind),
            self._load(name).transaction() as transaction,
            transaction.update_snapshot().fast_append() as append,
        ):
            append.append_data_file(file)

    def alter(self, name, how, *arguments):
        """`how` is a method of UpdateSchema, such as rename_column."""
        with self._load(name).update_schema() as update:
            getattr(update, how)(*arguments)

    def add_column(self, name, column, kind):
        field = {"id": 1, "name": column, "type": kind, "required": False}
        self.alter(
            name, "add_column", column, Schema.model_validate({"fields": [field]}).find_type(1)
        )

    def partition_by(self, name, column):
        with self._load(name).update_spec() as update:
            update.add_identity(column)

    def expire_all_but_current(self, name):
        table = self._load(name)
        old = [each.snapshot_id for each in table.snapshots() if each != table.current_snapshot()]
        table.maintenance.expire_snapshots().by_ids(old).commit()

    def roll_back(self, name, snapshot_id):
        self._load(name).manage_snapshots().rollback_to_snapshot(snapshot_id).commit()

    def tag(self, name, snapshot_id):
        self._load(name).manage_snapshots().create_tag(snapshot_id, "kept").commit()


def serve(client, calls, results):
    while calls.peek(1):
        method, arguments, options = pickle.load(calls)
        try:
            result = getattr(client, method)(*arguments, **options), None
        except Exception:
            result = None, traceback.format_exc()
        pickle.dump(result, results)
        results.flush()


if __name__ == "__main__":
    serve(Client(*sys.argv[1:], os.environ["SECRET"]), sys.stdin.buffer, sys.stdout.buffer)
