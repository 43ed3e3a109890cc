#include "odbc/errors.hpp"

#include <algorithm>
#include <array>

#include "floodmark/strings.hpp"

namespace floodmark::odbc {
namespace {

constexpr const char* kUnreachableHint =
    "Check that the server is running, and that its host and port can be reached.";
constexpr const char* kBadRowHint =
    "Correct the row, change the sink table so that it fits, or set such rows aside with "
    "on_bad_row = \"reject\".";
constexpr const char* kLoginHint = "Check the connection's user, password and database.";
constexpr const char* kPassingHint = "This passes by itself.";
constexpr const char* kTimeoutHint = "Another session may hold a lock on the table.";

struct Verdict {
  ErrorClass error_class;
  const char* hint;
  std::string_view signs;  // separated by spaces
};

// The first with a sign that starts the SQLSTATE applies.
constexpr auto kByState = std::to_array<Verdict>({
    {ErrorClass::configuration, kLoginHint, "28 3D"},
    {ErrorClass::configuration, "Check the connection string, and the driver's installation.",
     "IM"},
    {ErrorClass::transient, kUnreachableHint, "08 57 58 53 HY008"},
    {ErrorClass::transient, kPassingHint, "40"},
    {ErrorClass::transient,
     "Something else made an object of that name. Choose another sink.table if it stays.",
     "42S01 42710 42P06 42P07"},
    {ErrorClass::transient, kTimeoutHint, "HYT 55P03"},
    {ErrorClass::bad_data, kBadRowHint, "21 22 23 44 P0 54000 01004 01S07"},
    {ErrorClass::configuration,
     "Check the names and the SQL in the job, and the user's rights; `floodmark plan` shows the "
     "query.",
     "42 3F 25006"},
});

// Drivers file a refused login under the state of a server that cannot be reached.
bool is_refused_login(const Diagnostic& diagnostic) {
  const auto says = [&](const char* words) {
    return diagnostic.message.find(words) != std::string::npos;
  };
  return diagnostic.sqlstate == "08001" &&
         (says("authentication failed") || says("no password supplied") || says("pg_hba.conf") ||
          says("does not exist") || says("certificate"));
}

// SQL Server's own numbers, for errors that its driver files under 42000 or HY000.
constexpr auto kBySqlServerCode = std::to_array<Verdict>({
    {ErrorClass::transient, kPassingHint, "1205 3960 3961 24556 24706"},
    {ErrorClass::transient, kTimeoutHint, "1222"},
    {ErrorClass::transient, "The service is busy or being moved, which passes by itself.",
     "4221 10928 10929 40197 40501 40613 49918 49919 49920"},
    {ErrorClass::transient, "Free some space for the database or its log.", "1105 9002"},
    {ErrorClass::bad_data, kBadRowHint, "220 242 511 1946 2628 8114 8115 8152 8169 9400 50000"},
    {ErrorClass::configuration, kLoginHint, "4060 18456"},
});

std::string as_one_line(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  return std::string(trim(message));
}

}  // namespace

bool Diagnostic::is_failure() const {
  if (sqlstate == "01004" || sqlstate == "01S07") return true;
  return !sqlstate.starts_with("01") && !sqlstate.starts_with("00");
}

Error standard_error(const Diagnostic& diagnostic) {
  const std::string message = as_one_line(diagnostic.message);
  if (is_refused_login(diagnostic)) return {ErrorClass::configuration, message, kLoginHint};
  for (const Verdict& verdict : kByState) {
    for (const std::string& sign : split(verdict.signs, ' ')) {
      if (diagnostic.sqlstate.starts_with(sign))
        return {verdict.error_class, message, verdict.hint};
    }
  }
  return {ErrorClass::permanent, message, "The driver's SQLSTATE is " + diagnostic.sqlstate + "."};
}

Error sqlserver_error(const Diagnostic& diagnostic) {
  for (const Verdict& verdict : kBySqlServerCode) {
    if (contains(split(verdict.signs, ' '), std::to_string(diagnostic.native_code))) {
      return {verdict.error_class, as_one_line(diagnostic.message), verdict.hint};
    }
  }
  return standard_error(diagnostic);
}

}  // namespace floodmark::odbc
