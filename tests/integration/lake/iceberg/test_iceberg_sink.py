"""Modes, deletes and changing columns."""

import pytest
from tables import BY_TIME, at, fill, numbered

from harness.bucket_trial import BucketTrial
from harness.history_trial import STORED, HistoryTrial
from harness.logs import capture, large_text
from harness.sdk import conformance

both_ways = pytest.mark.parametrize("positions", [False, True], ids=["rewrite", "position deletes"])


def edit(source, number, stamp):
    source.sql(f"UPDATE t SET note = 'edited', at = '{at(stamp)}' WHERE id = {number}")


def test_the_connector_conforms(project, lake):
    passed, _ = conformance(project.connect(subject=lake.connection()), "subject")
    assert passed.keys() >= {
        "sink.types",
        "sink.atomic",
        "sink.fence",
        "sink.ranges",
        "sink.delete",
    }


@both_ways
def test_upserts_and_deletes_leave_the_rows_of_the_source(project, source, lake, table, positions):
    project.connect(sink=lake.connection(position_deletes=positions))
    project.job(watermark=BY_TIME, deletes={"detect": "keys", "max_share": 1}).run()
    (loaded,) = table.planned_files()
    for number in (3, 7):
        edit(source, number, 100 + number)
        source.sql(f"DELETE FROM t WHERE id = {number + 1}")
        project.run()
        assert table.rows("id", "note") == source.rows("t", "id", "note")
    deletes = [file["record_count"] for file in table.inspect("delete_files")]
    assert (loaded in table.planned_files(), deletes) == ((True, [4]) if positions else (False, []))
    assert table.summary()["total-equality-deletes"] == "0"
    project.command("verify", "t")

    before = table.metadata(), table.stored_files()
    assert project.written() == 0
    assert (table.metadata(), table.stored_files()) == before


def test_the_mode_of_the_table_selects_position_deletes(project, source, table):
    project.job(watermark=BY_TIME, deletes={"detect": "keys", "mark": "gone"}).run()
    table.set_properties({"write.merge.mode": "merge-on-read"})
    source.sql("DELETE FROM t WHERE id = 2")
    project.run()
    assert table.summary()["total-position-deletes"] == "1"

    table.set_properties({"write.merge.mode": "copy-on-write"})
    edit(source, 5, 100)
    project.run()
    assert table.inspect("delete_files") == []
    assert table.rows("id", "gone") == [(number, number == 2) for number in range(1, 11)]


def test_a_replace_leaves_the_old_rows_to_time_travel(project, source, table):
    project.job(mode="replace").run()
    source.sql("DELETE FROM t WHERE id > 8")
    project.run()
    assert table.ids() == list(range(1, 9))
    assert table.scan(snapshot_id=table.snapshots()[0]["snapshot-id"]).num_rows == 10


def test_buckets(project, new_postgres, lake, table):
    source = new_postgres()
    project.connect(source=source, sink=lake.connection())

    def read():
        return sorted(
            (row[0], str(row[1]), *row[2:]) for row in table.rows("id", "day", "stamp", "note")
        )

    options = {"partition_by": ["month(day)"], "position_deletes": True}
    BucketTrial(project, source, read, seed=1).play(rounds=4, options=options)


def test_history(project, new_postgres, lake, table):
    source = new_postgres()
    project.connect(source=source, sink=lake.connection())
    HistoryTrial(project, source, lambda: table.rows(*STORED), seed=3).play(5)
    project.command("verify", "t")


def test_reconciling_repairs_what_another_engine_has_changed(project, new_postgres, lake, table):
    source = new_postgres()
    fill(source, numbered(range(1, 201)))
    project.connect(source=source, sink=lake.connection()).job(watermark=BY_TIME).run()
    table.write("delete", "id = 50")
    assert project.json("verify", "t", status=None)["missing"] == 1
    source.sql("ALTER TABLE t ADD n int DEFAULT 1")
    project.run()
    assert table.rows("id", "n") == source.rows("t", "id", "n")


def test_columns_are_added_renamed_and_widened_under_their_ids(project, new_postgres, lake, table):
    source = new_postgres()
    source.sql("CREATE TABLE t (id int PRIMARY KEY, small smallint, sum numeric(4,2), old text)")
    source.insert("t", (1, 1, "1.25", "a"), (2, 2, "2.50", "b"))
    sink = lake.connection(partition_by=["bucket(2, id)"], renamed_columns={"old": "new"})
    project.connect(source=source, sink=sink)
    project.job(mode="append", watermark={"column": "id"}, reconcile=False).run()
    loaded = set(table.planned_files())
    source.sql("ALTER TABLE t ALTER small TYPE bigint, ALTER sum TYPE numeric(30,2), ADD more date")
    source.sql("ALTER TABLE t RENAME old TO new")
    source.insert("t", (3, 2**40, "1e20", "c", None))
    project.run()
    assert [(name, field["id"]) for name, field in table.fields().items()] == [
        (name, number) for number, name in enumerate(["id", "small", "sum", "new", "more"], 1)
    ]
    assert table.rows() == source.rows("t")
    assert loaded < set(table.planned_files())
    project.command("verify", "t")


def test_a_type_that_iceberg_cannot_promote_is_rewritten(project, new_postgres, lake, table):
    source = new_postgres()
    source.sql("CREATE TABLE t (id int PRIMARY KEY, part int, n int, free numeric)")
    source.insert("t", (1, 0, 7, "0.5"))
    project.connect(source=source, sink=lake.connection(partition_by=["part"]))
    project.job(watermark={"column": "id"}, reconcile=False).run()
    source.sql("ALTER TABLE t ALTER n TYPE numeric(14,2)")
    source.insert("t", (2, 0, "7.25", "1e-20"))
    project.run()
    assert table.types()["n"] == "decimal(14,2)"
    assert table.rows() == source.rows("t")

    source.sql("ALTER TABLE t ALTER part TYPE numeric(14,2)")
    source.insert("t", (3, "0.5", 1, 1))
    assert 'is partitioned by "part"' in project.error()
    assert table.ids() == [1, 2]


def test_a_rebuild_gives_the_table_other_columns_and_partitions(project, source, lake, table):
    project.job(watermark=BY_TIME).run()
    project.connect(sink=lake.connection(partition_by=["truncate(5, id)"]))
    project.job(watermark=BY_TIME, columns={"note": False})
    project.command("watermark", "reset", "t", "--rebuild")
    assert list(table.types()) == ["id", "at"]
    assert (table.ids(), len(table.planned_files())) == (list(range(1, 11)), 3)
    assert project.written() == 0


def test_rebuilds_keep_what_earlier_partitions_need(project, source, lake, table):
    def rebuild(partition, status=0, **job):
        project.connect(sink=lake.connection(partition_by=[partition])).job(**job)
        return project.command("watermark", "reset", "t", "--rebuild", status=status).stderr

    project.connect(sink=lake.connection(partition_by=["bucket(2, note)"])).job().run()
    rebuild("bucket(3, note)")
    names = [spec["fields"][0]["name"] for spec in table.metadata()["partition-specs"]]
    assert sorted(names) == ["note_bucket", "note_bucket_"]
    assert 'was once partitioned by "note"' in rebuild("id", status=1, columns={"note": False})
    assert table.rows("id", "note") == source.rows("t", "id", "note")


@both_ways
def test_a_log_job_brings_updates_deletes_and_truncations(
    project, new_logging_postgres, lake, table, positions
):
    source = new_logging_postgres()
    source.create("t", {"id": "int", "n": "int", "note": "text"}, key=["id"])
    source.insert("t", *((number, 0, large_text(number)) for number in range(4)))
    capture(project.connect(source=source, sink=lake.connection(position_deletes=positions))).run()
    for change in [
        "UPDATE t SET n = 1; UPDATE t SET id = 9 WHERE id = 0; DELETE FROM t WHERE id = 1",
        "ALTER TABLE t ADD more int DEFAULT 5; DELETE FROM t WHERE id = 2",
        "TRUNCATE t; INSERT INTO t VALUES (7, 7, 'new')",
    ]:
        source.sql(change)
        project.run()
        assert table.rows() == source.rows("t"), change
    snapshots = table.snapshots()
    project.run()
    assert table.snapshots() == snapshots


def test_a_watermark_can_be_set_before_there_is_a_table(project, source, lake, table):
    project.connect(sink=lake.connection(partition_by=["day(at)"])).job(watermark=BY_TIME)
    project.command("watermark", "set", "t", at(7))
    assert project.written() == 3
    assert table.ids() == [8, 9, 10]
    assert [list(file["partition"]) for file in table.inspect("files")] == [["at_day"]]


def test_a_large_checkpoint_lies_in_a_file_whose_loss_is_explained(project, source, table):
    source.insert("t", *numbered(range(11, 20_000), at(60)))
    project.job(mode="append", watermark=BY_TIME).run()
    source.insert("t", *numbered([20_000], at(60)))
    assert project.written() == 1
    assert len(str(table.metadata())) < 10_000
    for url in table.stored_files():
        if url.endswith("-checkpoint.avro"):
            table.remove_file(url)
    assert "is lost" in project.error()
    assert table.summary()["total-records"] == "20000"


def test_a_checkpoint_of_a_newer_floodmark_is_refused(project, source, table):
    project.job().run()
    table.set_properties({"floodmark.checkpoint.t": '{"format": 2}'})
    assert "newer floodmark" in project.error()
