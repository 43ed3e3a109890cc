#pragma once

#include "cli/workspace.hpp"

namespace floodmark::cli {

// After a command's jobs have ended: tells the webhooks what has changed, unless a daemon does.
// What they do not take waits in the state store for the next command.
void post_notices(Workspace& workspace);

// Logs each webhook whose last post failed, in this process or another.
void warn_of_unsent_notices(Workspace& workspace);

// Whether each has its address. It posts nothing, and logs those that lack one.
bool check_webhooks(const config::Config& config);

}  // namespace floodmark::cli
