// Short ways to say what redaction must make of a text.
#pragma once

#include <doctest/doctest.h>

#include <boost/algorithm/string/erase.hpp>

#include "analyzer/eventlog/build/redactor.h"

namespace skewscope::test {

inline std::string redacted_text(std::string text) {
  Redactor().redact(text);
  return text;
}

inline std::string redacted_setting(const std::string& key, const std::string& value) {
  Settings settings = {{key, value}};
  Redactor().redact(settings);
  return settings.at(key);
}

// The parts between « and » are the secrets. All else must stay, also when the text is redacted a second time.
inline void check_marked(const std::string& marked) {
  std::string expected = marked;
  for (std::size_t at = expected.find("«"); at != std::string::npos; at = expected.find("«"))
    expected.replace(at, expected.find("»", at) + std::string("»").size() - at, redacted_mark);
  CHECK(redacted_text(boost::erase_all_copy(boost::erase_all_copy(marked, "«"), "»")) == expected);
  CHECK(redacted_text(expected) == expected);
}

}  // namespace skewscope::test
