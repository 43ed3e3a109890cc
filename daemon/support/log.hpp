#pragma once

// The log, on stderr. `job` may be empty.

#include <string>
#include <string_view>

namespace floodmark::log {

enum class Level { debug, info, warning, error };
enum class Format { text, json };

// Under journald, text lines carry a priority instead of a time.
void configure(Level least, Format format);
bool shows(Level level);
void write(Level level, std::string_view job, std::string_view message);

inline void debug(std::string_view job, std::string_view text) { write(Level::debug, job, text); }
inline void info(std::string_view job, std::string_view text) { write(Level::info, job, text); }
inline void warn(std::string_view job, std::string_view text) { write(Level::warning, job, text); }
inline void error(std::string_view job, std::string_view text) { write(Level::error, job, text); }

// `text` on one line, with control characters spelled out, so that data cannot pose as output.
std::string printable(std::string_view text);

}  // namespace floodmark::log
