// What a name says about its value. Names are judged by their words, so every spelling of one is alike.
#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/eventlog/build/secrets/clues.h"

namespace skewscope {

enum class Secrecy : std::uint8_t {
  none,      // `partition_key`
  possible,  // `maps_key`, `token_type`: only a value that looks generated is a secret
  likely,    // `pass`, `token_github`: any value is, but for a small number, a class or a way to sign in
  certain,   // `db.password`: any value is, but for a truth value or a placeholder
};

Secrecy secrecy_of(std::string_view name);

// An environment variable can be called anything, so it is taken for a secret unless it is known not to be.
Secrecy secrecy_of_variable(std::string_view name);

// The variable that a setting such as `spark.executorEnv.TZ` sets. Empty for other settings.
std::string_view variable_set_by(std::string_view setting);

bool is_secret(Secrecy secrecy, std::string_view value);

// Whether it looks like a key that a machine made, and not like a name, a path or a date.
bool looks_generated(std::string_view value);

// Every name with any secrecy holds a stem.
void add_name_stems(Clues& clues);
bool starts_with_name_stem(std::string_view text);
bool has_name_stem(std::string_view text);

}  // namespace skewscope
