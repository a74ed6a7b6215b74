#include "analyzer/eventlog/build/secrets/find_secrets.h"

#include "analyzer/eventlog/build/secrets/named_secrets.h"
#include "analyzer/eventlog/build/secrets/pattern.h"
#include "analyzer/eventlog/build/secrets/secret_names.h"
#include "analyzer/eventlog/build/secrets/shaped_secrets.h"

namespace skewscope {
namespace {

const Clues& clues_to_secrets() {
  static const Clues all = [] {
    Clues clues;
    add_name_stems(clues);
    add_shape_starts(clues);
    clues.add("export");
    clues.add("-e ");
    return clues;
  }();
  return all;
}

// The name in `export NAME=`, `--env NAME=`, `os.environ["NAME"]` or `setExecutorEnv("NAME", `.
std::string_view variable_introduced_by(std::string_view text) {
  if (!text.starts_with("export ") && !text.starts_with("-e ") && !text.substr(1).starts_with("nv")) return {};
  static const Pattern introduction(R"(^(?:export |-e |env |environ\[["']|[Ee]nv\(["'])([A-Z][A-Z0-9_]*)\b)");
  return introduction.group_in(text.substr(0, glance_bytes));
}

}  // namespace

std::vector<std::string_view> find_secrets(std::string_view text) {
  const Clues& clues = clues_to_secrets();
  const auto position_of = [&](std::string_view part) { return static_cast<std::size_t>(part.data() - text.data()); };
  std::vector<std::string_view> secrets;
  // Nothing is looked for twice in one name, or inside a secret of its own kind.
  std::size_t names_from = 0;
  std::string_view last_shaped = text.substr(0, 0);
  const auto end_of = [&](std::string_view part) { return position_of(part) + part.size(); };
  const auto keep_named = [&](const NamedSecret& named) {
    names_from = named.value.empty() ? named.name_end : std::max(named.name_end, end_of(named.value));
    if (!named.value.empty()) secrets.push_back(named.value);
  };
  const auto keep_shaped = [&](std::string_view secret) {
    if (secret.empty()) return;
    secrets.push_back(secret);
    if (end_of(secret) > end_of(last_shaped)) last_shaped = secret;
  };

  for (std::size_t at = clues.find(text, 0); at < text.size(); at = clues.find(text, at + 1)) {
    const std::string_view rest = text.substr(at);
    if (at < position_of(last_shaped) || at >= end_of(last_shaped)) keep_shaped(shaped_secret_at(text, at));
    if (at < names_from) continue;
    if (const std::string_view variable = variable_introduced_by(rest); !variable.empty())
      keep_named(secret_of_variable_at(text, position_of(variable)));
    else if (starts_with_name_stem(rest)) keep_named(secret_of_name_at(text, at));
  }
  return secrets;
}

}  // namespace skewscope
