// Whether an application waits by design, for a person or for clients.
#pragma once

#include "analyzer/diagnosis/measure/run.h"

namespace skewscope {

// A SQL server or gateway, whose queries come from outside.
bool serves_queries(const Run& run);

// Such a server, a shell or a notebook.
bool is_interactive(const Run& run);

}  // namespace skewscope
