#pragma once

#include <string>

namespace floodmark {

// $TMPDIR, or else /var/tmp, since /tmp is often in memory.
std::string temporary_folder();
// The descriptor of a new file there, which has no name and ends when it is closed. Negative, with
// errno set, if there is none.
int open_temporary_file();

}  // namespace floodmark
