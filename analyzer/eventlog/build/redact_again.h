// Redacts a run that an earlier release built, and whose log is no longer at hand.
#pragma once

#include "analyzer/eventlog/build/redactor.h"
#include "analyzer/model/application.h"

namespace skewscope {

// Tells whether it changed anything. The redactor learns the run's secrets, for text that was derived from it.
bool redact_again(Application& app, Redactor& redactor);

}  // namespace skewscope
