// Environment variables. Shells and unit files often leave one set but empty, which counts as unset.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

namespace skewscope {

// The value of the first that has one.
inline std::string from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace skewscope
