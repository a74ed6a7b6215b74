// Where a value ends. Each function is given the text from the value's start, and gives a part of it.
// A password may hold any character, so in doubt a value is taken to go on.
#pragma once

#include <optional>
#include <string_view>

namespace skewscope {

// Inside its quotes, in any language's way of escaping, doubling and joining them. Nothing if there are none.
std::optional<std::string_view> quoted_value(std::string_view text);

// Inside its brackets. Nothing unless they enclose the whole value.
std::optional<std::string_view> bracketed_value(std::string_view text);

// What the text before a name shows about the end of its value.
struct Surroundings {
  std::string_view before;
  char separator = ' ';    // between this field and the next, as '&' is in a URL
  bool has_words = false;  // it may go on after a space, if something marks its end
  bool fills_line = false;
};

std::string_view bare_value(std::string_view text, const Surroundings& around);

// What a plan compares a column with. Plans quote nothing, so it reaches to the comparison's bracket.
std::string_view compared_value(std::string_view text);

// The lines that are indented as far as the first, as in a YAML block.
std::string_view indented_value(std::string_view text);

// Whether a quote or bracket before this text can be the one that closes a value.
bool can_follow_value(std::string_view text);

// Whether it names a column as plans do: `token#12`.
bool has_plan_column(std::string_view text);

}  // namespace skewscope
