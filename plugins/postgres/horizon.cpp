#include "postgres/horizon.hpp"

#include <thread>

#include "floodmark/observations.hpp"
#include "floodmark/strings.hpp"
#include "postgres/catalog.hpp"

namespace floodmark::postgres {
namespace {

constexpr std::chrono::milliseconds kSettlePoll{20};

// Names a transaction for people too. Locks without a process belong to prepared transactions.
// A transaction that is prepared between two looks gets a new name; see hand_over_to_prepared().
constexpr const char* kHolderName =
    "coalesce('process ' || l.pid || ', transaction ' || l.virtualtransaction, 'a prepared "
    "transaction')";

// Sessions without a user are the server's own, such as autovacuum. Of one that pg_stat_activity
// does not show yet nothing is known, so it counts.
constexpr const char* kMayWriteHere =
    "(a.pid IS NULL OR (a.datid = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND a.usesysid IS NOT NULL AND a.application_name IS DISTINCT FROM $1))";

constexpr const char* kPrepared = "a prepared transaction";

Value instant_in(const Value& text) {
  return Value::parse(ValueKind::instant, text.bytes).value_or(Value{});
}

Names first_column(const std::vector<Row>& rows) {
  Names values;
  for (const Row& row : rows) values.push_back(row[0].bytes);
  return values;
}

Names open_transactions(PostgresSession& session) {
  return first_column(session.query(
      {std::string("SELECT DISTINCT ") + kHolderName +
           " FROM pg_locks l LEFT JOIN pg_stat_activity a ON a.pid = l.pid"
           " WHERE l.mode <> 'SIReadLock' AND l.pid IS DISTINCT FROM pg_backend_pid() AND " +
           kMayWriteHere,
       {Value::text(kReaderName)}}));
}

// Each look is a transaction of its own, since pg_stat_activity is frozen within one.
struct Look {
  Value value;
  Names open;
};

// Any transaction that was waited for may be the one that is now prepared.
void hand_over_to_prepared(Observations& observations, const Names& open) {
  if (!contains(open, kPrepared)) return;
  for (const std::string& holder : observations.all_holders())
    observations.pass_hold(holder, kPrepared);
}

// Takes one observation. Only a source without memory waits for it to settle.
void observe(PostgresSession& session, const HorizonRequest& request,
             const std::function<Look()>& look, Horizon& horizon) {
  Observations observations(request.memory);
  const auto deadline = std::chrono::steady_clock::now() +
                        (observations.is_new() ? request.patience : std::chrono::milliseconds());
  while (true) {
    const Look seen = sql::in_reading_transaction(session, look);
    hand_over_to_prepared(observations, seen.open);
    observations.observe(seen.value, seen.open);
    if (!observations.horizon().is_null() || seen.open.empty() ||
        std::chrono::steady_clock::now() >= deadline)
      break;
    std::this_thread::sleep_for(kSettlePoll);
  }
  horizon.value = observations.horizon();
  horizon.basis = horizon.value.is_null() ? HorizonBasis::pending : HorizonBasis::known;
  horizon.holder = join(observations.holders(), "; ");
  horizon.memory = observations.memory();
}

constexpr const char* kStandbyCaveat =
    "A standby does not show the primary's open transactions. Read from the primary, or set "
    "watermark.grace (for numbers: watermark.lookback) above the longest transaction plus the "
    "replication lag.";

// True if the start times of all transactions were visible, and the horizon is set from them.
bool use_start_times(PostgresSession& session, Horizon& horizon) {
  // The functions behind pg_stat_activity and pg_prepared_xacts: a new session plans them in a
  // third of the time.
  const auto oldest =
      session.query({std::string("SELECT a.xact_start, a.pid, pg_get_userbyid(a.usesysid)"
                                 " FROM pg_stat_get_activity(NULL) a WHERE a.xact_start < $2 AND "
                                 "a.pid <> pg_backend_pid() AND ") +
                         kMayWriteHere + " ORDER BY 1 LIMIT 1",
                     {Value::text(kReaderName), horizon.clock}});
  // Asked second, so that a transaction that is being prepared shows in one or the other.
  if (session.query_flag(
          "SELECT true FROM pg_prepared_xact()"
          " WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())"))
    return false;
  horizon.basis = HorizonBasis::known;
  horizon.value = oldest.empty() ? horizon.clock : instant_in(oldest[0][0]);
  if (!oldest.empty())
    horizon.holder = "process " + oldest[0][1].bytes + " of " + oldest[0][2].bytes;
  horizon.method = "the start of the oldest open transaction";
  return true;
}

// The sequences that the column owns, as an identity does, or names in its default.
std::vector<Row> sequences_of(PostgresSession& session, const TableName& table,
                              const std::string& column) {
  return session.query(
      {"SELECT s.seqrelid, s.seqcache > 1 OR s.seqincrement < 0 OR s.seqcycle,"
       " CASE WHEN has_sequence_privilege(s.seqrelid, 'SELECT, USAGE') THEN "
       "pg_sequence_last_value(s.seqrelid) END"
       " FROM pg_sequence s, pg_attribute a WHERE a.attrelid = $1::regclass AND a.attname = $2 AND "
       "EXISTS ("
       "  SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = s.seqrelid"
       "   AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum"
       "  UNION ALL SELECT FROM pg_attrdef f JOIN pg_depend d ON d.classid = "
       "'pg_attrdef'::regclass AND d.objid = f.oid"
       "   WHERE f.adrelid = a.attrelid AND f.adnum = a.attnum AND d.refobjid = s.seqrelid)",
       {regclass_of(session, table), Value::text(column)}});
}

// Those that write to the table or its partitions, or have drawn from its sequence.
Names writers_of(PostgresSession& session, const TableName& table, const Names& sequences) {
  return first_column(session.query(
      {std::string("WITH RECURSIVE watched (oid) AS (SELECT $1::regclass::oid UNION SELECT "
                   "unnest($2::oid[])"
                   " UNION SELECT inhrelid FROM pg_inherits JOIN watched ON inhparent = "
                   "watched.oid) SELECT DISTINCT ") +
           kHolderName +
           " FROM pg_locks l WHERE l.mode = 'RowExclusiveLock' AND l.relation IN (SELECT oid FROM "
           "watched)"
           " AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())"
           " AND l.pid IS DISTINCT FROM pg_backend_pid()"
           " AND NOT EXISTS (SELECT FROM pg_stat_activity a WHERE a.pid = l.pid AND "
           "a.application_name = $3)",
       {regclass_of(session, table), Value::text("{" + join(sequences) + "}"),
        Value::text(kReaderName)}}));
}

}  // namespace

Horizon time_horizon(PostgresSession& session, const HorizonRequest& request) {
  Horizon horizon;
  const Row server = sql::in_reading_transaction(session, [&] {
    Row facts = session
                    .query(
                        "SELECT clock_timestamp(), pg_is_in_recovery(), pg_postmaster_start_time(),"
                        " pg_has_role('pg_read_all_stats', 'USAGE') AND "
                        "current_setting('track_activities')::bool")
                    .at(0);
    horizon.clock = instant_in(facts[0]);
    if (facts[1].bytes == "t") horizon.caveat = kStandbyCaveat;
    // Without that role the start times of others are NULL, which would look like no writers.
    if (horizon.caveat.empty() && facts[3].bytes == "t") use_start_times(session, horizon);
    return facts;
  });
  if (horizon.basis == HorizonBasis::known || !horizon.caveat.empty()) return horizon;

  horizon.method = "watching open transactions end, in pg_locks";
  observe(
      session, request,
      [&] {
        horizon.clock = instant_in(session.query("SELECT clock_timestamp()").at(0).at(0));
        return Look{horizon.clock, open_transactions(session)};
      },
      horizon);
  // Only a prepared transaction can be older than the server.
  if (horizon.basis == HorizonBasis::pending &&
      horizon.holder.find(kPrepared) == std::string::npos) {
    horizon.basis = HorizonBasis::known;
    horizon.value = instant_in(server[2]);
  }
  return horizon;
}

Horizon sequence_horizon(PostgresSession& session, const HorizonRequest& request,
                         const sql::Table& table, const std::string& column,
                         const std::function<Value()>& highest) {
  Horizon horizon{.method = table.is_view ? "watching open transactions end, in pg_locks"
                                          : "watching the table's writers end, in pg_locks"};
  Names sequences;
  const bool standby = sql::in_reading_transaction(session, [&] {
    if (session.query_flag("SELECT pg_is_in_recovery()")) return true;
    for (const Row& row :
         table.is_view ? std::vector<Row>() : sequences_of(session, table.name, column)) {
      sequences.push_back(row[0].bytes);
      horizon.counter = Value::parse(ValueKind::integer, row[2].bytes).value_or(Value{});
      if (row[1].bytes == "t") {
        horizon.caveat =
            "The sequence hands out numbers out of order. Alter it to CACHE 1 NO CYCLE, or set "
            "watermark.lookback.";
      }
    }
    return false;
  });
  if (standby) return {.caveat = kStandbyCaveat};
  if (sequences.empty()) {
    horizon.caveat =
        "No sequence of the server is known to fill the column, so a value chosen before its "
        "transaction began can be missed. Use an identity column, or set watermark.lookback.";
  }
  observe(
      session, request,
      [&] {
        Value value = highest();
        return Look{std::move(value), table.is_view ? open_transactions(session)
                                                    : writers_of(session, table.name, sequences)};
      },
      horizon);
  return horizon;
}

}  // namespace floodmark::postgres
