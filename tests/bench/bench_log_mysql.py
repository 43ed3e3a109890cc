"""A backlog in MariaDB's binlog, against its own replica."""

from bench import backlogs
from bench.bench import run_script
from harness.logs import LoggingMysql
from harness.mysql import MysqlServer

# As installed: commits wait for the disk.
SETTINGS = {"innodb_flush_log_at_trx_commit": 1, "innodb_file_per_table": 1, "sql_mode": ""}


def with_orders(server, name):
    database = server.new_database(name)
    run_script(database, "orders.mysql.sql", rows=backlogs.ROWS)
    return database


def run(bench):
    primary = bench.cleanup.enter_context(LoggingMysql(**SETTINGS))
    other = bench.cleanup.enter_context(MysqlServer(server_id=2, **SETTINGS))
    source, replica, sink = (
        with_orders(primary, "shop"),
        with_orders(other, "shop"),
        with_orders(other, "copy"),
    )
    project = backlogs.loaded_project(bench, source, sink)
    replica.sql(f"SET GLOBAL gtid_slave_pos = '{source.value('SELECT @@gtid_binlog_pos')}'")
    replica.sql(
        f"""CHANGE MASTER TO master_host = '127.0.0.1', master_port = {primary.port},
                             master_user = 'root', master_ssl = 0, master_use_gtid = slave_pos"""
    )
    backlogs.write_backlog(source)
    end = source.value("SELECT @@gtid_binlog_pos")

    def replicate():
        replica.sql("START REPLICA")
        return lambda: replica.value("SELECT @@gtid_slave_pos") == end

    title = "A million changes, from MariaDB's binlog to MariaDB"
    ours, theirs = backlogs.race(bench, title, source, sink, project, replica, replicate)
    bench.target("time against the replica", ours.seconds / theirs.seconds, at_most=1.5)
    bench.target("memory, MB", ours.megabytes, at_most=100)
