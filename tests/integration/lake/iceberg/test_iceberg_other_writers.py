"""Tables that another engine has made, changes and maintains."""

import datetime
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tables import BY_TIME, at, numbered

TYPES = {"id": "long", "note": "string", "at": "timestamp"}


def theirs(*ids, **more):
    stamps = [datetime.datetime(2020, 1, 1)] * len(ids)
    return pa.table({"id": ids, "note": ["theirs"] * len(ids), "at": stamps, **more})


def test_a_job_carries_on_after_all_that_pyiceberg_does(project, source, table):
    project.job(mode="append", watermark=BY_TIME).run()
    table.write("append", theirs(100))
    table.write("overwrite", table.scan())  # as a compaction would
    table.add_column("extra", "int")
    table.expire_all_but_current()
    assert len(table.snapshots()) == 1
    assert project.written() == 0
    source.insert("t", *numbered([11]))
    assert project.written() == 1
    assert table.ids() == [*range(1, 12), 100]


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_an_upsert_finds_rows_in_files_of_earlier_schemas_and_specs(project, source, table, codec):
    types = {"extra": "string", "id": "int", "remark": "string", "at": "timestamp"}
    table.create(types, **{"write.avro.compression-codec": codec})
    old = theirs(1, 2, 50, extra=["a", "b", "c"]).rename_columns({"note": "remark"})
    table.write("append", old.set_column(0, "id", old["id"].cast(pa.int32())))
    table.alter("rename_column", "remark", "note")
    table.partition_by("extra")
    table.write("append", theirs(3, extra=["d"]).set_column(0, "id", pa.array([3], pa.int32())))
    project.job(watermark=BY_TIME).run()
    extras = {1: "a", 2: "b", 3: "d"}
    assert table.rows("id", "note", "extra") == [
        *((number, f"row {number}", extras.get(number)) for number in range(1, 11)),
        (50, "theirs", "c"),
    ]


def test_an_imported_file_is_read_by_the_name_mapping(project, source, table):
    table.create(TYPES)
    pq.write_table(theirs(1, 50), data := io.BytesIO())
    table.put_file(url := f"{table.location}/data/imported.parquet", data.getvalue())
    table.write("add_files", [url])
    project.job(watermark=BY_TIME).run()
    assert table.rows("id", "note") == [*source.rows("t", "id", "note"), (50, "theirs")]


@pytest.mark.parametrize("positions", [False, True])
def test_a_commit_that_loses_a_race_takes_in_the_other_one(
    project, source, front, table, positions
):
    project.connect(sink=front.connection(position_deletes=positions))
    project.job(watermark=BY_TIME, reconcile=False).run()
    source.insert("t", *numbered([11]))
    source.sql(f"UPDATE t SET note = 'edited', at = '{at(20)}' WHERE id = 1")

    def come_first(request):
        table.write("delete", "id = 2")
        table.write("append", theirs(11, 50))
        return front.forward(request)

    front.at_next_commit(come_first)
    assert project.run()["attempts"] == 1
    ours = [row for row in source.rows("t", "id", "note") if row[0] != 2]
    assert table.rows("id", "note") == [*ours, (50, "theirs")]
    assert table.stored_files() == table.used_files()


def test_a_column_that_is_added_during_a_run_costs_one_attempt(project, source, front, table):
    table.create(TYPES)
    project.connect(sink=front.connection()).job(watermark=BY_TIME)
    front.at_next_commit(lambda request: table.add_column("extra", "int") or front.forward(request))
    assert project.run()["attempts"] == 2
    assert table.rows("id", "extra") == [(number, None) for number in range(1, 11)]


def test_rows_that_another_writer_puts_into_a_new_table_first_stay(project, source, front, table):
    def come_first(request):
        table.write("append", theirs(50).cast(table.scan().schema))
        return front.forward(request)

    project.connect(sink=front.connection()).job(watermark=BY_TIME)
    front.at_next_commit(come_first)
    assert project.run()["attempts"] == 2
    assert table.ids() == [*range(1, 11), 50]


def test_the_checkpoint_goes_back_with_a_rollback(project, source, table):
    project.job(mode="append", watermark=BY_TIME).run()
    source.insert("t", *numbered([11, 12]))
    project.run()
    table.roll_back(table.snapshots()[0]["snapshot-id"])
    assert project.written() == 2
    assert table.ids() == list(range(1, 13))


def test_a_rollback_past_the_checkpoints_that_are_left_is_explained(project, source, table):
    project.job(mode="append", watermark=BY_TIME).run()
    table.write("append", theirs(100))
    source.insert("t", *numbered([11]))
    project.run()
    table.roll_back(table.snapshots()[1]["snapshot-id"])
    table.expire_all_but_current()
    assert "rolled back" in project.error()
    assert table.ids() == [*range(1, 11), 100]


def test_a_nested_column_allows_appends_but_no_change_of_rows(project, source, table):
    tags = {"type": "list", "element-id": 9, "element": "string", "element-required": False}
    table.create(TYPES | {"tags": tags})
    project.job(watermark=BY_TIME).run()
    source.sql(f"UPDATE t SET at = '{at(20)}' WHERE id = 1")
    assert 'the list column "tags"' in project.error()
    assert table.rows("id", "tags") == [(number, None) for number in range(1, 11)]


def with_transform(metadata):
    field = {"source-id": 1, "field-id": 1000, "name": "z", "transform": "zorder"}
    metadata["partition-specs"][0]["fields"] = [field]


@pytest.mark.parametrize(
    ("change", "feature"),
    [
        (lambda metadata: metadata.update({"format-version": 1}), "format version 1"),
        (lambda metadata: metadata.update({"format-version": 3}), "format version 3"),
        (lambda metadata: metadata.update(properties={"encryption.key-id": "k"}), "encryption"),
        (with_transform, "the partition transform zorder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_feature_is_refused_by_its_name(project, source, front, table, change, feature):
    def show_feature(request):
        status, answer = front.forward(request)
        if request.is_load:
            change(answer["metadata"])
        return status, answer

    table.create(TYPES)
    front.rule = show_feature
    error = project.connect(sink=front.connection()).job().error()
    assert error.startswith("configuration") and f"uses {feature}," in error
    assert {request.method for request in front.requests} == {"GET"}
    assert table.stored_files() == set()


@pytest.mark.parametrize(
    ("file", "feature"),
    [
        ({"content": 2, "equality_ids": [1]}, "equality deletes"),
        ({"file_format": "ORC"}, "format ORC"),
    ],
    ids=["equality deletes", "orc"],
)
def test_a_file_that_cannot_be_read_is_refused_by_name(project, source, table, file, feature):
    table.create(TYPES)
    table.commit_file(f"{table.location}/data/theirs.orc", 1, **file)
    before = table.metadata(), table.stored_files()
    assert feature in project.job(watermark=BY_TIME).error()
    assert (table.metadata(), table.stored_files()) == before


def test_a_delete_file_for_several_data_files_counts_until_all_are_gone(project, source, table):
    table.create(TYPES)
    table.write("append", theirs(1, 50, 51))
    table.write("append", theirs(60, 61, 62))
    ids = ({"PARQUET:field_id": str(number)} for number in (2147483546, 2147483545))
    fields = map(pa.field, ["file_path", "pos"], [pa.string(), pa.int64()], [False] * 2, ids)
    deletes = pa.table([sorted(table.planned_files()), [1, 1]], pa.schema(fields))
    pq.write_table(deletes, data := io.BytesIO())
    table.put_file(url := f"{table.location}/data/deletes.parquet", data.getvalue())
    table.commit_file(url, 2, content=1, file_size_in_bytes=len(data.getvalue()))

    project.job(watermark=BY_TIME).run()
    assert table.ids() == [*range(1, 11), 51, 60, 62]
    source.insert("t", *numbered([60]))
    project.run()
    assert table.ids() == [*range(1, 11), 51, 60, 62]
    assert table.inspect("delete_files") == []


def test_a_damaged_manifest_is_named_and_nothing_is_written(project, source, table):
    project.job(watermark=BY_TIME).run()
    (manifest,) = (row["path"] for row in table.inspect("manifests"))
    whole = table.open_file(manifest).read()
    table.put_file(manifest, whole[:-40] + bytes(40))
    source.insert("t", *numbered([11]))
    assert f"{manifest} is not as Iceberg specifies" in project.error()
    assert len(table.snapshots()) == 1
