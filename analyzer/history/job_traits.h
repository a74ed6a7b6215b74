// Tells apart jobs that share a name, by what they do.
#pragma once

#include "analyzer/diagnosis/analysis.h"
#include "analyzer/history/pipeline_name.h"

namespace skewscope {

// The tables that a run reads and writes, and the keys that it shuffles by. For RDDs, the places in its code.
struct JobTraits {
  std::vector<std::uint32_t> hashes;  // sorted
  bool is_whole = true;               // a run that failed, or is still going on, shows only some of its job's
  std::vector<std::string> subjects;  // its first tables, or its source file, to name the job by
};

JobTraits traits_of(const Application& app, const Analysis& analysis);

// The pipelines of one name, each with the traits of a few of its runs.
using KnownJobs = std::map<std::string, std::vector<JobTraits>>;

// The pipeline whose runs are most like this one. If none is, a new one: "pyspark-shell (events, customers)".
std::string pipeline_among(const KnownJobs& jobs, const JobName& name, const JobTraits& traits);

// The name that a pipeline's job shares with others: "pyspark-shell".
std::string_view shared_name_of(std::string_view pipeline);

}  // namespace skewscope
