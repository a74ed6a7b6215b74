// The commands as main.cpp declares them, from which the manual page and the shell completions are written.
#pragma once

#include <string>
#include <vector>

namespace skewscope {

struct OptionHelp {
  std::string name;   // "--format", or "PATH" for an argument
  std::string value;  // what it takes, such as "FILE"; empty for a flag
  std::string purpose;
  std::vector<std::string> choices;
  std::string default_value;
  std::string variable;
  bool required = false;
  bool repeats = false;

  bool is_argument() const { return !name.starts_with('-'); }
  bool takes_path() const;
};

struct CommandHelp {
  std::string name;
  std::string purpose;
  std::vector<OptionHelp> options;
};

using CommandsHelp = std::vector<CommandHelp>;

inline bool OptionHelp::takes_path() const { return value == "FILE" || value == "DIR" || value == "PATH"; }

// In roff, for section 1.
std::string manual_page(const CommandsHelp& commands);

std::string bash_completion(const CommandsHelp& commands);
std::string zsh_completion(const CommandsHelp& commands);

}  // namespace skewscope
