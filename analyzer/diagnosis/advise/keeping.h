// How to keep a result that several actions need.
#pragma once

#include "analyzer/diagnosis/explain/repeated_work.h"

namespace skewscope {

struct Keeping {
  enum class Way : std::uint8_t {
    cache,
    write_once,  // it would not fit in memory
    one_pass,    // keeping it costs about as much as making it again
    give_schema,
  };

  Way way = Way::cache;
  double storage_bytes = 0;  // that the executors had for caching; zero where the log does not tell
  Settings settings;         // that a cache needs
};

Keeping advise_keeping(const Run& run, const RepeatedWork& work);

}  // namespace skewscope
