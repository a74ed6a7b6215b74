// The service's own log, on standard error. Control characters are replaced, so one message is always one line.
#pragma once

#include <string>

namespace skewscope {

void log_info(std::string message);
void log_warning(std::string message);
void log_error(std::string message);

}  // namespace skewscope
