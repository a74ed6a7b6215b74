// One function per event type, from its JSON object to its record.
#pragma once

#include "analyzer/eventlog/parse/events.h"
#include "analyzer/eventlog/parse/json_fields.h"

namespace skewscope {

void read_event(json::Object& object, event::TaskStart& task);
void read_event(json::Object& object, event::TaskEnd& task);
void read_event(json::Object& object, event::ExecutorMetrics& metrics);

void read_event(json::Object& object, event::LogStart& start);
void read_event(json::Object& object, event::ApplicationStart& start);
void read_event(json::Object& object, event::ApplicationEnd& end);
void read_event(json::Object& object, event::Environment& environment);
void read_event(json::Object& object, event::ResourceProfile& profile);
void read_event(json::Object& object, event::ExecutorAdded& executor);
void read_event(json::Object& object, event::ExecutorRemoved& executor);
void read_event(json::Object& object, event::BlockManagerAdded& manager);

void read_event(json::Object& object, event::JobStart& job);
void read_event(json::Object& object, event::JobEnd& job);
void read_event(json::Object& object, event::StageSubmitted& stage);
void read_event(json::Object& object, event::StageCompleted& stage);

void read_event(json::Object& object, event::QueryStart& query);
void read_event(json::Object& object, event::PlanUpdate& update);
void read_event(json::Object& object, event::QueryEnd& query);
void read_event(json::Object& object, event::DriverUpdates& driver);

}  // namespace skewscope
