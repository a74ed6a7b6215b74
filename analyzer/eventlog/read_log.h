// Reads logs in any form: the analyzer's front door.
#pragma once

#include <memory>
#include <vector>

#include "analyzer/eventlog/bytes/byte_source.h"
#include "analyzer/eventlog/find_logs.h"
#include "analyzer/eventlog/read_options.h"

namespace skewscope {

using OpenFile = std::function<std::unique_ptr<ByteSource>(const LogFile&)>;

// Gives the sink each application as soon as it is read, and a refusal for each file or member that yields
// none. An input that yields no application gets at least one refusal, which is a stray only for a file found
// in a folder. Nothing is thrown but ErrorKind::cancelled, and whatever the sink throws.
void read_log(const LogLocation& location, const ReadOptions& options, const ReadSink& sink);
void read_log(const LogLocation& location, const OpenFile& open, const ReadOptions& options, const ReadSink& sink);
void read_log(const std::string& name, std::unique_ptr<ByteSource> bytes, const ReadOptions& options,
              const ReadSink& sink);

// Keeps the most complete log of each run. Another run with the same id and attempt gets a namesake_id().
class DistinctApplications {
 public:
  void add(Application&& app);
  // In the order first seen.
  std::vector<Application>& all() { return applications_; }

 private:
  std::vector<Application> applications_;
  std::map<std::pair<std::string, std::optional<std::string>>, std::vector<std::size_t>> positions_;
};

}  // namespace skewscope
