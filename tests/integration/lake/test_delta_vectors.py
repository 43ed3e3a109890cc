"""Upserts into Delta tables by deletion vector, as deltalake reads them."""

import json

import pyarrow as pa
import pytest

from harness.delta import Delta, rows_of

VECTORS = {"deletion_vectors": True}


def fill(source, rows):
    source.create("t", {"id": "int", "version": "int", "name": "text"}, key=["id"], index="version")
    source.sql(
        f"""WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
            INSERT INTO t SELECT i, i, 'first' FROM n"""
    )
    return source


def edit(source, where):
    newest = source.value("SELECT max(version) FROM t")
    source.sql(f"UPDATE t SET name = 'edit {newest}', version = {newest} + id WHERE {where}")


def connect(project, source, store, options, **job):
    project.connect(source=source, sink=store.connection("delta", **options))
    project.job(watermark={"column": "version"}, **job)
    return Delta(store)


def deleted_rows(table):
    """In each vector of the last commit."""
    added = table.commit(table.open().version())["add"]
    return [file["deletionVector"]["cardinality"] for file in added if "deletionVector" in file]


def test_an_upsert_writes_only_the_changed_rows(project, new_sqlite, store):
    source = fill(new_sqlite(), 20)
    table = connect(project, source, store, VECTORS)
    project.run()
    for where, deleted in [("id IN (3, 9)", [2]), ("id IN (4, 20)", [4])]:
        edit(source, where)
        assert project.written() == 2
        assert deleted_rows(table) == deleted
        assert table.rows() == source.rows("t")
    new_file = table.commit(2)["add"][0]
    assert json.loads(new_file["stats"])["numRecords"] == 2


@pytest.mark.parametrize("mark", [{}, {"mark": "gone"}])
def test_deletes_and_their_marks_reach_readers_and_the_change_feed(project, new_sqlite, disk, mark):
    source = fill(new_sqlite(), 20)
    table = connect(project, source, disk, VECTORS, deletes={"detect": "keys"} | mark)
    project.run()
    (metadata,) = table.commit(0)["metaData"]
    metadata["configuration"]["delta.enableChangeDataFeed"] = "true"
    (protocol,) = table.commit(0)["protocol"]
    protocol["writerFeatures"].append("changeDataFeed")
    table.append_commit({"protocol": protocol}, {"metaData": metadata})
    source.sql("DELETE FROM t WHERE id = 7")
    assert project.run()["rows_deleted"] == 1
    assert deleted_rows(table) == [1]
    present = table.query("SELECT id, version, name FROM t" + (" WHERE NOT gone" if mark else ""))
    assert rows_of(present) == source.rows("t")
    changes = pa.table(table.open().load_cdf(starting_version=2).read_all())
    kinds = ["update_postimage", "update_preimage"] if mark else ["delete"]
    assert rows_of(changes, ["id", "_change_type"]) == [(7, kind) for kind in kinds]


def test_the_job_catches_up_after_a_restore_of_earlier_vectors(project, new_sqlite, disk):
    source = fill(new_sqlite(), 100)
    options = VECTORS | {"table_properties": ["delta.checkpointInterval=2"]}
    table = connect(project, source, disk, options)
    for step in range(1, 6):
        project.run()
        assert table.rows() == source.rows("t")
        edit(source, f"id % 20 = {step}")
    last = table.commit(4)  # deltalake's own restore() leaves the vectors as they are
    table.append_commit(
        {"commitInfo": {"operation": "RESTORE"}},
        *({"remove": file} for file in last["add"]),
        {"add": table.commit(3)["add"][1]},
    )
    assert project.written() == 10
    assert table.rows() == source.rows("t")


def test_status_tells_of_a_wasteful_rewrite_and_the_option_ends_it(project, new_sqlite, disk):
    source = fill(new_sqlite(), 70_000)
    table = connect(project, source, disk, {})
    project.run()
    edit(source, "id % 7000 = 0")
    for _ in range(2):  # an idle run does not clear it
        project.run()
        assert (
            "rewrote 69990 unchanged rows in order to change 10" in project.command("status").stdout
        )
    assert table.open().protocol().min_reader_version == 1

    connect(project, source, disk, VECTORS)
    edit(source, "id % 7000 = 1")
    project.run()
    assert "rewrote" not in project.command("status").stdout
    assert deleted_rows(table) == [10]
    assert table.rows() == source.rows("t")


def test_a_table_whose_owner_has_turned_them_off_gets_none(project, new_sqlite, disk):
    source = fill(new_sqlite(), 20)
    table = connect(project, source, disk, {})
    project.run()
    table.open().alter.set_table_properties({"delta.enableDeletionVectors": "false"})
    edit(source, "id = 3")
    connect(project, source, disk, VECTORS)
    assert (project.written(), deleted_rows(table)) == (1, [])
    assert table.open().protocol().min_reader_version == 1
    assert table.rows() == source.rows("t")


def test_init_enables_them_and_says_who_cannot_read_them(project, new_sqlite, disk):
    source = fill(new_sqlite(), 3)
    project.command("init", f"sqlite:{source.path}", disk.url, "--sink-connector", "delta")
    assert "deltalake (delta-rs)" in project.file.read_text()
    project.command("run")
    assert Delta(disk).open().metadata().configuration["delta.enableDeletionVectors"] == "true"
