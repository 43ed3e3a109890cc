"""The traps of the binlog of MySQL and MariaDB."""

import contextlib
import os
import time

import pytest

from harness.logs import LoggingMysql, capture, large_text
from harness.mysql import MysqlDatabase
from harness.processes import wait_for

IS_MARIADB = LoggingMysql.is_mariadb


def make_table(source):
    source.sql("CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 7, note longtext)")
    source.insert("t", *((i, 0, "a") for i in range(1, 201)))


@pytest.fixture
def pair(ends, project):
    source, sink = ends("logging_mysql", "sqlite")
    make_table(source)
    capture(project).run()
    return source, sink


def assert_converges(project, pair, table="t"):
    report = project.run()
    assert pair[1].rows(table) == pair[0].rows(table)
    return report


def test_rotation_is_followed_and_a_purged_binlog_is_mended_by_comparing(project, pair):
    source, _ = pair
    for i in (1, 2):
        source.sql("FLUSH LOGS")
        source.sql(f"DELETE FROM t WHERE id = {i}")
    assert assert_converges(project, pair)["rows_read"] == 2
    source.sql("UPDATE t SET n = 1 WHERE id = 3")
    source.server.purge_binlog()
    report = assert_converges(project, pair)
    assert (report["rows_written"], report["rows_mended"]) == (1, {"log_gap": 1})
    assert project.run()["rows_read"] == 0


@pytest.mark.parametrize("image", ["MINIMAL", "NOBLOB"])
def test_partial_row_images_are_completed(project, pair, image):
    source, _ = pair
    source.sql(f"SET binlog_row_image = '{image}'")
    source.sql("INSERT INTO t (id) VALUES (300)")
    source.sql("UPDATE t SET n = n + 1 WHERE id IN (1, 300)")
    source.sql("UPDATE t SET id = 400 WHERE id = 2")
    source.sql("DELETE FROM t WHERE id = 3")
    assert assert_converges(project, pair)["rows_read"] == 6


def test_compressed_events_and_partial_json_are_read(project, ends):
    source, sink = pair = ends("logging_mysql", "sqlite")
    packed = " COMPRESSED" if IS_MARIADB else ""
    source.sql(f"CREATE TABLE t (id int PRIMARY KEY, doc json, note text{packed})")
    capture(project).run()
    with source.server.with_global(
        "log_bin_compress" if IS_MARIADB else "binlog_transaction_compression", 1
    ):
        source.close()
        if not IS_MARIADB:
            source.sql("SET binlog_row_value_options = 'PARTIAL_JSON'")
        source.insert("t", (0, None, None))
        source.sql(f"TRUNCATE /* {'long ' * 99} */ t")
        source.insert(
            "t", *((i, f'{{"a": 1, "b": "{large_text(i, 900)}"}}', "x" * 900) for i in range(50))
        )
        source.sql("UPDATE t SET doc = JSON_SET(doc, '$.a', 2) WHERE id < 9")
        source.sql("DELETE FROM t WHERE id > 40")
    assert "rows_mended" not in assert_converges(project, pair)
    assert sink.count("t") == 41


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE t SET n = 5 WHERE id < 9",
        "DELETE FROM through WHERE id = 1",
        "/*!50000 DELETE FROM t WHERE id = 2 */",
    ],
)
def test_a_statement_in_place_of_rows_has_the_table_compared(project, pair, statement):
    source, _ = pair
    source.sql("CREATE VIEW through AS SELECT * FROM t")
    project.run()
    source.sql("SET binlog_format = 'STATEMENT'")
    source.sql(statement)
    assert_converges(project, pair)


def test_a_temporary_table_of_the_same_name_is_not_the_table(project, pair):
    source, sink = pair
    with source.session() as session:
        session.sql("SET binlog_format = 'STATEMENT'")
        session.sql("CREATE TEMPORARY TABLE t (id int)")
        session.sql("TRUNCATE t")
    assert project.run()["rows_deleted"] == 0
    assert sink.count("t") == 200


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
@pytest.mark.parametrize("runs_between", [True, False])
def test_an_xa_transaction_counts_only_once_it_has_committed(project, pair, ending, runs_between):
    source, _ = pair
    with source.session() as session:
        for statement in (
            "XA START 'x'",
            "DELETE FROM t WHERE id = 1",
            "XA END 'x'",
            "XA PREPARE 'x'",
        ):
            session.sql(statement)
        try:
            if runs_between:
                assert_converges(project, pair)
        finally:
            session.sql(f"XA {ending} 'x'")
        for statement in (
            "XA START 'y'",
            "DELETE FROM t WHERE id = 2",
            "XA END 'y'",
            "XA COMMIT 'y' ONE PHASE",
        ):
            session.sql(statement)
    assert_converges(project, pair)


def test_a_rollback_to_a_savepoint_beside_a_table_without_transactions_converges(project, ends):
    source, _ = pair = ends("logging_mysql", "sqlite")
    make_table(source)
    # With GTIDs, MySQL refuses such a mixture.
    source.sql(f"CREATE TABLE plain (id int) ENGINE = {'MyISAM' if IS_MARIADB else 'InnoDB'}")
    capture(project).run()
    for statement in (
        *("BEGIN", "DELETE FROM t WHERE id = 1", "SAVEPOINT s", "DELETE FROM t WHERE id = 2"),
        *("INSERT INTO plain VALUES (1)", "ROLLBACK TO s", "COMMIT"),
    ):
        source.sql(statement)
    assert_converges(project, pair)


def test_what_foreign_keys_do_arrives_even_from_tables_that_are_not_copied(project, ends):
    source, _ = pair = ends("logging_mysql", "sqlite")
    source.sql("CREATE TABLE top (id int PRIMARY KEY)")
    source.sql(
        """CREATE TABLE `mid``dle` (id int PRIMARY KEY, top int, n int,
               FOREIGN KEY (top) REFERENCES top (id) ON DELETE CASCADE)"""
    )
    source.sql(
        """CREATE TABLE t (id int PRIMARY KEY, middle int,
               FOREIGN KEY (middle) REFERENCES `mid``dle` (id)
               ON DELETE SET NULL ON UPDATE CASCADE)"""
    )
    source.insert("top", (1,), (2,))
    source.insert("mid`dle", (1, 1, 0), (2, 2, 0))
    source.insert("t", (1, 1), (2, 2))
    capture(project).run()
    source.sql("UPDATE `mid``dle` SET n = 1")
    assert project.run()["rows_read"] == 0
    for change in ("UPDATE `mid``dle` SET id = 5 WHERE id = 1", "DELETE FROM top WHERE id = 2"):
        source.sql(change)
        assert assert_converges(project, pair)["rows_written"] == 1


def test_the_table_swap_of_an_online_migration_is_followed(project, pair):
    source, _ = pair
    source.sql("CREATE TABLE _t_gho (id int PRIMARY KEY, n int DEFAULT 7, note longtext)")
    source.sql("INSERT INTO _t_gho SELECT id, n + 1, note FROM t WHERE id > 1")
    source.sql("UPDATE t SET note = 'only in the old one' WHERE id = 2")
    source.sql("RENAME TABLE t TO _t_del, _t_gho TO t")
    source.sql("UPDATE t SET note = 'after' WHERE id = 3")
    source.sql("DROP TABLE _t_del")
    assert_converges(project, pair)


def test_rows_that_were_logged_without_names_have_the_table_compared(project, pair):
    source, _ = pair
    with source.server.with_global("binlog_row_metadata", "MINIMAL"):
        source.sql("DELETE FROM t WHERE id = 1")
    assert_converges(project, pair)


def test_several_domains_or_tags_keep_their_positions(project, pair):
    source, _ = pair
    for i, name in enumerate((1, 2, 1), 1):
        source.sql(
            f"SET gtid_domain_id = {name}"
            if IS_MARIADB
            else f"SET gtid_next = 'AUTOMATIC:tag{name}'"
        )
        source.sql(f"DELETE FROM t WHERE id = {i}")
        assert assert_converges(project, pair)["rows_read"] == 1


def test_check_names_each_missing_setting_and_grant_and_a_short_retention(project, pair, new_mysql):
    source, _ = pair
    server = source.server
    project.connect(source=source.as_user("SELECT"))
    with (
        server.with_global("binlog_format", "MIXED"),
        server.with_global("binlog_row_metadata", "MINIMAL"),
    ):
        missing = project.json("check", status=1)["missing_in_source"]
    assert len(missing) == 3
    assert "binlog_format = 'ROW'" in missing[1]
    assert "binlog_row_metadata = 'FULL'" in missing[2]
    source.sql(missing[0].split(": ", 1)[1])
    source.sql("DELETE FROM t WHERE id = 1")
    assert assert_converges(project, pair)["rows_read"] == 1

    with server.with_global("binlog_expire_logs_seconds", 86400):
        assert "retention" not in capture(project, schedule="@hourly").command("check").stdout
        assert "retention to 2d" in capture(project, schedule="@daily").command("check").stdout

    if IS_MARIADB:  # MySQL has a binlog by default
        plain = new_mysql()
        make_table(plain)
        capture(project.connect(source=plain), sink={"table": "other"})
        assert "--log-bin" in project.command("check", status=1).stdout


def follow(replica, primary):
    if IS_MARIADB:
        link = f"master_host = '127.0.0.1', master_port = {primary.port}, master_user = 'root'"
        replica.administer(f"CHANGE MASTER TO {link}, master_ssl = 0, master_use_gtid = slave_pos")
    else:
        link = f"source_host = '127.0.0.1', source_port = {primary.port}, source_user = 'root'"
        replica.administer(f"CHANGE REPLICATION SOURCE TO {link}, source_auto_position = 1")
        replica.administer("CHANGE REPLICATION SOURCE TO source_ssl = 0")
    replica.administer("START REPLICA")


@pytest.mark.parametrize("replica_has_all", [True, False])
def test_a_failover_is_followed_by_gtid(project, new_sqlite, replica_has_all):
    with LoggingMysql() as primary, LoggingMysql(server_id=2, log_slave_updates=1) as replica:
        source, sink = primary.new_database(), new_sqlite()
        make_table(source)
        follow(replica, primary)
        capture(project.connect(source=source, sink=sink)).run()
        source.sql("DELETE FROM t WHERE id = 1")
        promoted = MysqlDatabase(replica, source.name)

        def has_caught_up():
            with contextlib.suppress(Exception):  # it lacks the database at first
                return promoted.count("t") == 199

        wait_for(has_caught_up, "the replica")
        replica.administer("STOP REPLICA")
        if not replica_has_all:
            source.sql("DELETE FROM t WHERE id = 2")
            project.run()
        primary.stop()
        for i in (3, 4):
            promoted.sql(f"DELETE FROM t WHERE id = {i}")
        report = assert_converges(project.connect(source=promoted), (promoted, sink))
        assert (report["rows_read"] == 3) == replica_has_all


def test_a_server_without_gtids_or_checksums_is_followed_over_a_restart(project, new_sqlite):
    with LoggingMysql(gtids=False, binlog_checksum="NONE") as server:
        source, sink = pair = server.new_database(), new_sqlite()
        make_table(source)
        capture(project.connect(source=source, sink=sink)).run()
        source.sql("DELETE FROM t WHERE id = 1")
        source.close()
        server.restart()
        source.sql("SET GLOBAL binlog_checksum = 'CRC32'")
        source.sql("DELETE FROM t WHERE id = 2")
        assert assert_converges(project, pair)["rows_read"] == 2
        assert project.watermark().startswith("mariadb:" if IS_MARIADB else "file:")
        source.sql("DELETE FROM t WHERE id = 3")
        server.purge_binlog()
        assert assert_converges(project, pair)["rows_deleted"] == 1


def test_a_reset_binlog_that_has_grown_past_the_position_is_noticed(project, new_sqlite):
    with LoggingMysql() as server:
        source, sink = pair = server.new_database(), new_sqlite()
        make_table(source)
        capture(project.connect(source=source, sink=sink)).run()
        began = int(time.time())
        wait_for(lambda: time.time() > began + 1, "a file to get another time")
        source.sql("RESET MASTER" if IS_MARIADB else "RESET BINARY LOGS AND GTIDS")
        for i in range(1, 60 if IS_MARIADB else 2):  # a position in MySQL has only its GTIDs
            source.sql(f"DELETE FROM t WHERE id = {i}")
        assert_converges(project, pair)


@pytest.mark.parametrize("lost_bytes", [31, 50], ids=["between events", "within one"])
def test_a_transaction_that_a_crash_has_torn_is_dropped(project, new_sqlite, lost_bytes):
    with LoggingMysql() as server:
        source, sink = pair = server.new_database(), new_sqlite()
        make_table(source)
        capture(project.connect(source=source, sink=sink)).run()
        source.sql("DELETE FROM t WHERE id = 1")
        source.sql("INSERT INTO t (id) VALUES (300)")
        source.sql("SET sql_log_bin = 0")
        source.sql("DELETE FROM t WHERE id = 300")
        source.close()
        server.stop()
        file = max((server.folder / "data").glob("binlog.??????"))
        os.truncate(file, file.stat().st_size - lost_bytes)
        server.start()
        source.sql("DELETE FROM t WHERE id = 2")
        report = assert_converges(project, pair)
        assert report["rows_read"] == 2 or not IS_MARIADB  # MySQL finds a GTID missing from its log
