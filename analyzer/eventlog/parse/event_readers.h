// One function per event type, from its JSON object to its record.
#pragma once

#include "analyzer/eventlog/parse/arena.h"
#include "analyzer/eventlog/parse/events.h"
#include "analyzer/eventlog/parse/json_fields.h"

namespace skewscope {

void read_event(json::Document& line, event::TaskStart& task, Arena& arena);
void read_event(json::Document& line, event::TaskEnd& task, Arena& arena);
void read_event(json::Document& line, event::ExecutorMetrics& metrics);

void read_event(json::Document& line, event::LogStart& start);
void read_event(json::Document& line, event::ApplicationStart& start);
void read_event(json::Document& line, event::ApplicationEnd& end);
void read_event(json::Document& line, event::Environment& environment);
void read_event(json::Document& line, event::ResourceProfile& profile);
void read_event(json::Document& line, event::ExecutorAdded& executor);
void read_event(json::Document& line, event::ExecutorRemoved& executor);
void read_event(json::Document& line, event::BlockManagerAdded& manager);

void read_event(json::Document& line, event::JobStart& job);
void read_event(json::Document& line, event::JobEnd& job);
void read_event(json::Document& line, event::StageSubmitted& stage);
void read_event(json::Document& line, event::StageCompleted& stage);

void read_event(json::Document& line, event::QueryStart& query);
void read_event(json::Document& line, event::PlanUpdate& update);
void read_event(json::Document& line, event::QueryEnd& query);
void read_event(json::Document& line, event::DriverUpdates& driver);

}  // namespace skewscope
