#include "analyzer/eventlog/build/redactor.h"

#include <algorithm>

#include "analyzer/eventlog/build/secrets/find_secrets.h"
#include "analyzer/eventlog/build/secrets/pattern.h"
#include "analyzer/eventlog/build/secrets/secret_names.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// Hadoop lists variables in one setting: mapreduce.map.env is "A=1,B=2".
bool lists_a_secret_variable(std::string_view key, std::string_view value) {
  if (!key.ends_with("env") && !key.ends_with("Env")) return false;
  static const Pattern assignment(R"(^\s*([A-Za-z_]\w*)=)");
  for (; !value.empty(); value = after(value, ",")) {
    const std::string_view item = before(value, ",");
    const std::string_view name = assignment.group_in(item);
    if (!name.empty() && is_secret(secrecy_of_variable(name), after(item, "="))) return true;
  }
  return false;
}

// Hiding a column, a class, a path or a number everywhere would break the diagnosis.
bool could_be_a_name(std::string_view secret) {
  const auto is_in_names = [](char byte) { return is_alnum_byte(byte) || is_one_of(byte, "_./:"); };
  return std::ranges::all_of(secret, is_in_names) && !looks_generated(secret) &&
         !(std::ranges::any_of(secret, is_digit_byte) && std::ranges::any_of(secret, is_upper_byte));
}

}  // namespace

bool Redactor::redact(Settings& settings) {
  bool changed = false;
  for (auto& [key, value] : settings) changed |= redact_by_key(key, value);

  const std::size_t known_by_key = known_secrets_.size();
  for (auto& [key, value] : settings) {
    std::vector<std::string_view> secrets = find_secrets(value);
    for (const std::string_view secret : secrets) {
      if (looks_generated(secret)) remember(secret);
    }
    changed |= hide(std::move(secrets), value);
  }
  if (known_secrets_.size() > known_by_key) {
    for (auto& [key, value] : settings) changed |= hide({}, value);
  }
  return redact_keys(settings) || changed;
}

bool Redactor::redact(std::string& text) const { return hide(find_secrets(text), text); }

bool Redactor::redact_by_key(std::string_view key, std::string& value) {
  if (value == redacted_mark || !(is_secret(secrecy_of(key), value) || lists_a_secret_variable(key, value)))
    return false;
  // Most variables are hidden only to be safe, and hold a bucket or a table that plans need to name.
  const std::string_view variable = variable_set_by(key);
  if (secrecy_of(variable.empty() ? key : variable) >= Secrecy::likely || looks_generated(value)) remember(value);
  value = redacted_mark;
  return true;
}

// Classpath entries and job properties can be URLs, which are then the keys.
bool Redactor::redact_keys(Settings& settings) const {
  bool changed = false;
  for (auto entry = settings.begin(); entry != settings.end();) {
    const auto current = entry++;
    if (!contains(current->first, "://") && !contains(current->first, "=")) continue;
    std::string key = current->first;
    if (!redact(key)) continue;
    settings.emplace(std::move(key), std::move(current->second));
    settings.erase(current);
    changed = true;
  }
  return changed;
}

void Redactor::remember(std::string_view secret) {
  constexpr std::size_t min_bytes = 8;
  // Each costs a search of all later text.
  constexpr std::size_t max_secrets = 64;
  if (secret.size() < min_bytes || contains(redacted_mark, secret) || could_be_a_name(secret)) return;
  if (known_secrets_.size() < max_secrets && std::ranges::find(known_secrets_, secret) == known_secrets_.end())
    known_secrets_.emplace_back(secret);
}

// Hides these parts of the text, and the known secrets.
bool Redactor::hide(std::vector<std::string_view> secrets, std::string& text) const {
  const std::string_view all = text;
  for (const std::string& known : known_secrets_) {
    for (std::size_t at = all.find(known); at != std::string_view::npos; at = all.find(known, at + known.size()))
      secrets.push_back(all.substr(at, known.size()));
  }
  if (secrets.empty()) return false;
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });

  std::string result;
  std::size_t copied = 0;
  for (const std::string_view secret : secrets) {
    const auto start = static_cast<std::size_t>(secret.data() - all.data());
    if (start > copied || result.empty()) result.append(all.substr(copied, start - copied)).append(redacted_mark);
    copied = std::max(copied, start + secret.size());
    // A value that is cut at a limit must not leave half a character, or half a mark.
    while (copied < all.size() && (static_cast<unsigned char>(all[copied]) & 0xC0U) == 0x80) ++copied;
    if (all.substr(start).starts_with(redacted_mark)) copied = std::max(copied, start + redacted_mark.size());
  }
  result.append(all.substr(copied));
  if (result == text) return false;
  text = std::move(result);
  return true;
}

}  // namespace skewscope
