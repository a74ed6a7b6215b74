// Values that are given to a telling name in free text: commands, code, SQL, JSON, YAML, XML, URLs and plans.
#pragma once

#include <string_view>

namespace skewscope {

struct NamedSecret {
  std::string_view value;  // a part of the text; empty when the name is given no secret
  std::size_t name_end = 0;
};

// For the name that holds the byte at this position.
NamedSecret secret_of_name_at(std::string_view text, std::size_t at);

// For the environment variable whose name starts there.
NamedSecret secret_of_variable_at(std::string_view text, std::size_t at);

}  // namespace skewscope
