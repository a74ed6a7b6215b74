// The rules' thresholds: their defaults, and the settings file that changes them or switches a rule off.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "analyzer/model/units.h"

namespace skewscope {

// The settings file's other sections. The service reads and checks them, so one file serves every command.
constexpr std::array<std::string_view, 6> service_sections = {"server",    "access", "limits",
                                                              "pipelines", "alerts", "retention"};

// What the operator pays for executors.
struct Price {
  double core_hour = 0;
  std::string currency = "USD";

  double of(double core_ms) const { return core_hour * core_ms / ms_per_hour; }
};

class Thresholds {
 public:
  // Reads the [rules.*] and [price] tables of a TOML file. Throws, naming the key, at an unknown rule or option.
  static Thresholds from_file(const std::filesystem::path& path);
  static Thresholds from_toml(std::string_view text, const std::string& source_name);

  bool is_enabled(std::string_view rule) const { return !disabled_.contains(rule); }

  // The option must be one that the rule declares.
  double get(std::string_view rule, std::string_view option) const;

  const std::optional<Price>& price() const { return price_; }

  // Differs whenever findings could: stored findings made under another are stale.
  std::string fingerprint() const;

 private:
  struct Reader;

  std::set<std::string, std::less<>> disabled_;
  std::map<std::string, double> overrides_;  // by "rule.option"
  std::optional<Price> price_;
};

}  // namespace skewscope
