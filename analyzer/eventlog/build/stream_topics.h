// Writes each stream's Kafka topics on the scans of its batches, whose own text names none.
#pragma once

#include "analyzer/eventlog/build/text_keeper.h"
#include "analyzer/model/application.h"

namespace skewscope {

void name_kafka_scans(Application& app, TextKeeper& texts);

}  // namespace skewscope
