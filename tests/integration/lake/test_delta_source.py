"""Jobs that read Delta tables, which other engines wrote."""

import datetime
import json
import shutil
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness.delta import Delta, ordered
from harness.stores import disk_store


@pytest.fixture
def sink(project, new_sqlite, disk):
    database = new_sqlite()
    project.connect(source=disk.connection("delta"), sink=database).job()
    return database


def test_each_outside_table_reads_as_in_deltalake(project, new_postgres, outside_data):
    store, sink = disk_store(outside_data / "delta"), new_postgres()
    project.connect(source=store.connection("delta"), sink=sink)
    project.job("all", source={"tables": ["*"]}).command("run")
    names = [log.parent.name for log in Path(store.url).glob("*/_delta_log")]
    assert len(names) >= 9
    for name in names:
        expected = Delta(store, name).rows()
        assert expected
        if name == "table_with_edge_timestamps":
            # deltalake wraps these INT96 times around to 1816. The log's statistics have them.
            days = [datetime.datetime(9999, 12, day) for day in (30, 31)]
            expected = [(day, *row[1:]) for day, row in zip(days, expected, strict=True)]
        assert ordered(sink.sql(f'SELECT * FROM "{name}"')) == expected, name


def test_new_rows_follow_the_watermark_and_old_files_stay_shut(project, new_sqlite, store):
    table, sink = Delta(store), new_sqlite()
    at = [datetime.datetime(2026, 1, day, 0, 0, 0, 999, datetime.UTC) for day in (1, 2, 3, 4)]
    table.write({"id": [1], "at": [at[0]], "name": ["a"]})
    (oldest,) = (path for path in store.paths("t") if path.endswith(".parquet"))
    table.write({"id": [2], "at": [at[1]], "name": ["b"]}, mode="append")
    project.connect(source=store.connection("delta"), sink=sink)
    assert project.job(key=["id"], watermark={"column": "at"}).written() == 2

    store.write(oldest, b"a run that opens this fails")
    newer = {"id": [2, 2, 3], "at": [at[3], at[2], at[1]], "name": ["newest", "newer", "tie"]}
    table.write(newer, mode="append")
    assert project.written() == 3
    assert sink.rows("t", "id", "name") == [(1, "a"), (2, "newest"), (3, "tie")]
    assert project.watermark() == "2026-01-04T00:00:00.000999Z"
    assert project.written() == 0


def test_types_come_back_through_a_table_that_floodmark_wrote(project, new_postgres, disk):
    origin, copy = new_postgres(), new_postgres()
    origin.sql(
        """CREATE TABLE t AS SELECT gen_random_uuid() AS u, localtimestamp AS wall, now() AS at,
           time '10:00:01.5' AS clock, 1.500::numeric AS n"""
    )
    project.connect(source=origin, sink=disk.connection("delta"), copy=copy).job().run()
    project.job("back", source={"connection": "sink", "table": "t"}, sink={"connection": "copy"})
    project.run("back")
    assert copy.sql("SELECT * FROM t") == origin.sql("SELECT * FROM t")


def test_nested_values_arrive_as_json_with_the_members_added_since(project, disk, sink):
    table = Delta(disk)
    table.write({"id": [1], "v": [[{"a": 1}, None]]})
    table.write({"id": [2], "v": [[{"a": 2, "b": "x"}]]}, mode="append", schema_mode="merge")
    project.run()
    assert [json.loads(text) for _, text in sink.rows("t")] == [
        [{"a": 1, "b": None}, None],
        [{"a": 2, "b": "x"}],
    ]


def test_a_checkpoint_in_parts_counts_only_if_it_is_whole(project, disk, sink):
    table = Delta(disk)
    for key in (1, 2, 3):
        table.write({"id": [key]}, mode="append")
    table.open().create_checkpoint()
    whole = Path(disk.url, table.log_path(2, ".checkpoint.parquet"))
    actions = pq.read_table(whole)
    whole.unlink()

    def write_part(number, rows):
        path = table.log_path(2, f".checkpoint.{number:010}.{2:010}.parquet")
        pq.write_table(rows, Path(disk.url, path))

    write_part(1, actions[:2])
    assert project.written() == 3
    write_part(2, actions[2:])
    disk.files.delete_file(table.log_path(0))
    project.job(sink={"table": "again"}).run()
    assert sink.column("again", "id") == [1, 2, 3]


def z85(data):
    digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    digits += ".-:+=^!/*?&<>()[]{}@%$#"
    words = struct.iter_unpack(">I", data + bytes(-len(data) % 4))
    return "".join(
        digits[word // 85**place % 85] for (word,) in words for place in range(4, -1, -1)
    )


def delete_inline(table, rows):
    """Gives the table's only file a deletion vector that lies in the log."""
    header = struct.pack("<IQIIIHHI", 1681511377, 1, 0, 12346, 1, 0, len(rows) - 1, 16)
    data = header + struct.pack(f"<{len(rows)}H", *rows)
    vector = {"storageType": "i", "pathOrInlineDv": z85(data), "sizeInBytes": len(data)}
    features = dict.fromkeys(["readerFeatures", "writerFeatures"], ["deletionVectors"])
    (file,) = table.commit(0)["add"]
    table.append_commit(
        {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}},
        {"remove": {"path": file["path"], "dataChange": True}},
        {"add": file | {"deletionVector": vector | {"cardinality": len(rows)}}},
    )


def test_an_inline_deletion_vector_holds_across_batches(project, disk, sink):
    table = Delta(disk)
    table.write({"id": pa.array(range(20_000))})
    deleted = [0, 8191, 8192, 19_999]
    delete_inline(table, deleted)
    assert project.written() == 19_996
    # Not by deltalake, which on a busy machine can drop the wrong rows of so long a file.
    assert sink.rows("t") == [(number,) for number in range(20_000) if number not in deleted]


def test_a_deletion_vector_of_rows_that_the_file_lacks_is_refused(project, disk, sink):
    table = Delta(disk)
    table.write({"id": [1, 2]})
    delete_inline(table, [2])
    assert "deletion vector" in project.error()


def truncate(path):
    path.write_bytes(path.read_bytes()[:-7])


def flip_a_bit(path):
    data = path.read_bytes()
    path.write_bytes(data[:-6] + bytes([data[-6] ^ 1]) + data[-5:])


@pytest.mark.parametrize(
    ("name", "pattern", "spoil"),
    [
        ("table-with-dv-small", "*.bin", flip_a_bit),
        ("table-with-dv-small", "*.bin", truncate),
        ("table-with-dv-small", "*.bin", Path.unlink),
        ("table-with-dv-small", "_delta_log/*1.json", truncate),
        ("table-with-dv-small", "_delta_log/*0.json", Path.unlink),
        ("simple_table_with_checkpoint", "part-*", truncate),
        ("simple_table_with_checkpoint", "part-*", Path.unlink),
        ("simple_table_with_checkpoint", "_delta_log/*.parquet", truncate),
        ("checkpoint-v2-table", "_delta_log/_sidecars/*8.checkpoint*", Path.unlink),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_loaded(
    project, disk, sink, outside_data, name, pattern, spoil
):
    folder = Path(disk.url, "t")
    shutil.copytree(outside_data / "delta" / name, folder, copy_function=shutil.copyfile)
    path = max(folder.glob(pattern))
    spoil(path)
    assert path.name in project.error()
    assert not sink.has_table("t")


def test_an_unknown_reader_feature_is_refused_by_name(project, disk, sink):
    table = Delta(disk)
    table.write({"id": [1]})
    features = dict.fromkeys(["readerFeatures", "writerFeatures"], ["timeCrystals"])
    table.append_commit({"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    assert "the feature timeCrystals" in project.error()


def test_a_folder_without_a_log_is_explained(project, sink):
    assert "no Delta table at" in project.error()
