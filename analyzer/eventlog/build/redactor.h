// Takes secrets out of settings and free text. Spark itself leaves many in clear.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/settings.h"

namespace skewscope {

// Spark's own mark, so that scripts which know it need no change.
constexpr std::string_view redacted_mark = "*********(redacted)";

class Redactor {
 public:
  // By key and by value. Secrets found here are also removed wherever later text repeats them.
  void redact(Settings& settings);

  void redact(std::string& text) const;

 private:
  void remember(const std::string& secret);

  std::vector<std::string> known_secrets_;
};

}  // namespace skewscope
