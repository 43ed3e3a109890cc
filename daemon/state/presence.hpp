#pragma once

// How processes that share a state store tell each other what they are doing. Each keeps one note,
// which counts only while it is renewed.

#include "model/run.hpp"
#include "state/sql.hpp"

namespace floodmark::state {

// How often a process with activities looks whether it has anything new to announce.
inline constexpr Duration kAnnouncementInterval{500};

struct Presence {
  Activities activities;
  bool sends_notices = false;  // it is a daemon with a [notify] table
  Time announced;

  bool is_empty() const { return activities.empty() && !sends_notices; }
  // False once its process has stopped renewing it, as a killed one does.
  bool is_alive() const;
};

// Those that are alive.
std::vector<Presence> other_processes(Sql& sql);

// Dead ones too, by the names of their notes.
std::map<std::string, Presence> all_others(Sql& sql);
void remove_presence(Sql& sql, const std::string& note);

void announce(Sql& sql, const Presence& presence);

// Spares the store the announcements that would say nothing new.
class Announcements {
 public:
  // What to announce now, if anything.
  std::optional<Presence> next(Activities activities, bool sends_notices);
  // Whether to announce at once that work on the job has ended. Among many activities that waits
  // for the next interval, since each announcement lists them all.
  bool is_end_urgent(const std::string& job) const;

 private:
  Presence last_;
  std::string last_news_;  // its JSON, without the time
};

}  // namespace floodmark::state
