#include "state/presence.hpp"

#include "model/json.hpp"
#include "state/identity.hpp"

namespace floodmark::state {

FLOODMARK_DEFINE_WHOLE_JSON(Presence, activities, sends_notices, announced)

namespace {

constexpr Duration kRenewal = std::chrono::seconds(2);
// It allows for clocks of hosts that differ by some seconds.
constexpr Duration kLifetime = std::chrono::seconds(10);

Value own_note() { return Value::text("process " + Identity::of_process().id); }

}  // namespace

std::map<std::string, Presence> all_others(Sql& sql) {
  std::map<std::string, Presence> found;
  for (const Row& row : sql.query(
           "SELECT name, bytes FROM notes WHERE job = '' AND name LIKE 'process %' AND name <> ?",
           {own_note()})) {
    found[row[0].bytes] = Json::parse(row[1].bytes).get<Presence>();
  }
  return found;
}

bool Presence::is_alive() const { return std::chrono::abs(current_time() - announced) < kLifetime; }

std::vector<Presence> other_processes(Sql& sql) {
  std::vector<Presence> alive;
  for (auto& [note, presence] : all_others(sql)) {
    if (presence.is_alive()) alive.push_back(std::move(presence));
  }
  return alive;
}

void remove_presence(Sql& sql, const std::string& note) {
  sql.execute("DELETE FROM notes WHERE job = '' AND name = ?", {Value::text(note)});
}

void announce(Sql& sql, const Presence& presence) {
  if (presence.is_empty()) return remove_presence(sql, own_note().bytes);
  sql.execute(
      "INSERT INTO notes VALUES ('', ?, ?) ON CONFLICT (job, name) DO UPDATE SET bytes ="
      " excluded.bytes",
      {own_note(), Value::binary(to_line(presence))});
}

std::optional<Presence> Announcements::next(Activities activities, bool sends_notices) {
  Presence now{std::move(activities), sends_notices};
  std::string news = now.is_empty() ? "" : to_line(now);
  const bool is_due = std::chrono::abs(current_time() - last_.announced) >= kRenewal;
  if (news == last_news_ && (now.is_empty() || !is_due)) return std::nullopt;
  now.announced = current_time();
  last_ = now;
  last_news_ = std::move(news);
  return now;
}

bool Announcements::is_end_urgent(const std::string& job) const {
  constexpr size_t kFewActivities = 32;
  return last_.activities.size() <= kFewActivities && last_.activities.contains(job);
}

}  // namespace floodmark::state
