#include "support/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "floodmark/strings.hpp"
#include "support/descriptor.hpp"
#include "support/json.hpp"

namespace floodmark::log {
namespace {

struct LevelNames {
  spdlog::level::level_enum in_spdlog;
  std::string_view in_journal;
};

constexpr auto kLevels = std::to_array<LevelNames>({{spdlog::level::debug, "<7>"},
                                                    {spdlog::level::info, "<6>"},
                                                    {spdlog::level::warn, "<4>"},
                                                    {spdlog::level::err, "<3>"}});

// The logger's name tells write() which style configure() chose.
constexpr const char* kJsonStyle = "json";
constexpr const char* kJournalStyle = "journal";

bool writes_to_journal() {
  struct stat stream{};
  return ::fstat(STDERR_FILENO, &stream) == 0 &&
         environment("JOURNAL_STREAM") ==
             std::to_string(stream.st_dev) + ":" + std::to_string(stream.st_ino);
}

}  // namespace

void configure(Level least, Format format) {
  std::string style = "text";
  std::string pattern = "%Y-%m-%dT%H:%M:%S.%eZ %l %v";
  if (format == Format::json) {
    style = kJsonStyle;
    pattern = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)";
  } else if (writes_to_journal()) {
    style = kJournalStyle;
    pattern = "%v";
  } else if (::isatty(STDERR_FILENO) != 0 && environment("NO_COLOR").empty()) {
    pattern = "\r\033[K" + pattern;  // over a progress bar
  }
  auto logger =
      std::make_shared<spdlog::logger>(style, std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern(pattern, spdlog::pattern_time_type::utc);
  logger->set_level(kLevels.at(static_cast<size_t>(least)).in_spdlog);
  spdlog::set_default_logger(std::move(logger));
}

bool shows(Level level) {
  return spdlog::default_logger_raw()->should_log(kLevels.at(static_cast<size_t>(level)).in_spdlog);
}

void write(Level level, std::string_view job, std::string_view message) {
  if (!shows(level)) return;
  const LevelNames& names = kLevels.at(static_cast<size_t>(level));
  spdlog::logger& logger = *spdlog::default_logger_raw();
  std::string line;
  if (logger.name() == kJsonStyle) {
    Json fields;
    if (!job.empty()) fields["job"] = job;
    fields["message"] = message;
    line = to_line(fields).substr(1);  // the pattern opens the object
  } else {
    if (logger.name() == kJournalStyle) line = names.in_journal;
    if (!job.empty()) line += printable(job) + ": ";
    line += printable(message);
  }
  logger.log(names.in_spdlog, spdlog::string_view_t(line));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char character : text) {
    if (character == '\n') {
      shown += "\\n";
    } else if (static_cast<unsigned char>(character) < ' ' || character == '\x7f') {
      shown += "\\x" + to_hex({&character, 1});
    } else {
      shown += character;
    }
  }
  return shown;
}

}  // namespace floodmark::log
