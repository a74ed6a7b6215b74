// A running Spark History Server: its list of applications, and its download of each attempt's log.
#pragma once

#include "sources/source.h"

namespace skewscope {

// The server's own address, or that of one application or attempt, as a browser or the REST API has it.
std::unique_ptr<Source> open_history_server(const std::string& url);

}  // namespace skewscope
