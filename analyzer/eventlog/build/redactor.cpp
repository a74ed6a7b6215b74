#include "analyzer/eventlog/build/redactor.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "analyzer/model/text.h"

namespace skewscope {
namespace {

// A name is secret when it ends in one of these, so `token_count` and `password_length` are not.
const std::string secret_name_ending =
    "pass(?:word|wd|phrase)|pwd|secret|token|credentials?|signature|authorization|"
    "(?:access|account|api|app|auth|private|secret|sas|subscription|license|encryption|storage)[._-]?key";

bool matches(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

bool is_word_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }

// What a pattern matched. Groups that took no part are empty.
struct Match {
  std::string_view before;
  std::string_view after;
  std::array<std::string_view, 4> groups;
};

// Replaces the part of the text that secret_in() picks for each match; an empty pick leaves the match alone.
// A pick may reach past its match.
template <class SecretIn>
void redact_matches(std::string& text, const RE2& pattern, const SecretIn& secret_in) {
  const std::string_view all = text;
  std::string result;
  std::size_t copied = 0;
  std::array<re2::StringPiece, 4> found;
  for (std::size_t from = 0;
       pattern.Match(text, from, text.size(), RE2::UNANCHORED, found.data(), 1 + pattern.NumberOfCapturingGroups());) {
    const auto start = static_cast<std::size_t>(found[0].data() - all.data());
    from = start + found[0].size();
    Match match{.before = all.substr(0, start), .after = all.substr(from), .groups = {}};
    std::ranges::transform(found, match.groups.begin(),
                           [](re2::StringPiece group) { return std::string_view(group.data(), group.size()); });

    const std::string_view secret = secret_in(match);
    if (secret.empty()) continue;
    const auto offset = static_cast<std::size_t>(secret.data() - all.data());
    if (all.substr(offset).starts_with(redacted_mark)) continue;
    result.append(all.substr(copied, offset - copied)).append(redacted_mark);
    copied = offset + secret.size();
    from = std::max(from, copied);
  }
  if (copied > 0) text = result.append(all.substr(copied));
}

// The value at the start of the text: inside its quotes, or up to the next separator.
std::string_view value_at(std::string_view text) {
  if (text.empty()) return {};
  const bool escaped_quote = text.starts_with("\\\"");
  if (escaped_quote) return text.substr(2, text.find("\\\"", 2) - 2);
  if (contains("\"'{", text.substr(0, 1))) {
    const char closing = text.front() == '{' ? '}' : text.front();
    std::size_t end = 1;
    while (end < text.size() && text[end] != closing && text[end] != '\n') end += text[end] == '\\' ? 2U : 1U;
    return text.substr(1, end - 1);
  }
  // Lists close with brackets and separate with ", ", but a password may hold either in its middle.
  std::string_view value = text.substr(0, text.find_first_of(" \t\r\n;&\"'"));
  while (!value.empty() && contains(",)]}", value.substr(value.size() - 1))) value.remove_suffix(1);
  return value;
}

// Matches are judged on a short stretch around them, so that a long run of harmless ones stays linear.
constexpr std::size_t glance_bytes = 256;

std::string_view end_of(std::string_view text) {
  return text.substr(text.size() - std::min(text.size(), glance_bytes));
}

// A name with a secret ending, and the start of what follows it.
struct Assignment {
  std::string_view before;
  std::string_view name_ending;
  bool is_plan_column = false;  // as in `token#12`
  std::string_view separator;
  std::string_view value;
  bool quoted = false;

  bool is_comparison() const { return is_plan_column || separator.ends_with("= "); }
};

// Whether the name is a column's, and what follows no secret.
bool is_about_a_column(const Assignment& found) {
  static const RE2 type_name(
      R"((?i)^(string|(big|small|tiny)?int(eger)?|long|double|float|boolean|binary|date|timestamp|(decimal|varchar|char)\(|(array|struct|map)<)($|[^a-z0-9]|\d+[,)]|[a-z_]\w*[:>,]))",
      RE2::Latin1);
  static const RE2 column_reference(R"(^(`?[A-Za-z_]\w*`?\.)+`?[A-Za-z_]\w*`?$|^\w+\(|^(?i:true|false|null)$)",
                                    RE2::Latin1);
  // Tables are commonly keyed, and partitioned into folders, by `account_key` or `app_key`. A cloud's keys are long.
  constexpr std::size_t min_cloud_key_bytes = 16;
  if (boost::iends_with(found.name_ending, "_key") &&
      (found.before.ends_with('/') || (found.is_comparison() && found.value.size() < min_cloud_key_bytes)))
    return true;
  if (found.is_plan_column &&
      (contains(found.value, "#") || contains(found.value, "(") || !contains(found.separator, "=")))
    return true;
  if (found.quoted) return false;
  if (contains(found.separator, ":") && matches(found.value, type_name)) return true;
  const bool qualified = found.before.ends_with('.') || found.before.ends_with('_');
  return (found.is_comparison() || (qualified && boost::iends_with(found.value, found.name_ending))) &&
         matches(found.value, column_reference);
}

// Whether what follows the name is given to it as its value.
bool gives_a_value(const Assignment& found) {
  static const RE2 option_flag(R"((^|\s)--[\w.-]*$)", RE2::Latin1);
  static const RE2 setter_or_pair(R"((?i)(^|\W|option|set\w*|config|put)\(\s*["'][\w.-]*$)", RE2::Latin1);
  if (contains(found.separator, ",")) return matches(found.before, setter_or_pair);
  return found.quoted || found.separator.find_first_of("=:>") != std::string_view::npos ||
         matches(found.before, option_flag);
}

// Groups: the name's secret ending, the id that makes it a column in a plan, and the separator.
std::string_view assigned_secret(const Match& match) {
  static const RE2 http_scheme(R"(^(?i:bearer|basic|token) )", RE2::Latin1);
  std::string_view rest = match.after;
  if (matches(rest, http_scheme)) rest.remove_prefix(rest.find(' ') + 1);
  const std::string_view glance = value_at(rest.substr(0, glance_bytes));
  const Assignment found{.before = end_of(match.before),
                         .name_ending = match.groups[1],
                         .is_plan_column = !match.groups[2].empty(),
                         .separator = match.groups[3],
                         .value = glance,
                         .quoted = glance.data() != rest.data()};
  return glance.empty() || !gives_a_value(found) || is_about_a_column(found) ? std::string_view() : value_at(rest);
}

// The match is a URL's "://". A password may hold any character, so it reaches to the URL's last "@".
std::string_view url_credentials(const Match& match) {
  static const RE2 port_and_path(R"(^[^:]*:\d+[/;?,])", RE2::Latin1);
  std::string_view url = match.after.substr(0, match.after.find("://"));
  url = url.substr(0, url.find_first_of(" \t\r\n\"'<>"));
  if (!contains(url, "@")) return {};
  const std::string_view userinfo = url.substr(0, url.rfind('@'));
  const std::size_t colon = userinfo.find(':');
  if (userinfo.find_first_of("/?;") < colon) return {};
  // On the web a lone name is a token. In abfss:// and wasbs:// it is the container.
  if (colon == std::string_view::npos)
    return boost::iends_with(match.before, "http") || boost::iends_with(match.before, "https") ? userinfo
                                                                                               : std::string_view();
  return matches(userinfo, port_and_path) ? std::string_view() : userinfo.substr(colon + 1);
}

void redact_by_pattern(std::string& text) {
  static const RE2 assignment("(?i)(" + secret_name_ending +
                                  R"(|account\.key\.[\w.-]+|[?&;]sig|[?&]key|identified by|(?-i:_PASS)|auth\.pass))" +
                                  R"((#\d+L?)?(\\?["'`]?(?:[ \t]*(?:->|=>|=|:)[ \t]*|[ \t]+)|["'], ?))",
                              RE2::Latin1);
  static const RE2 url("://", RE2::Latin1);
  static const RE2 recognisable(
      R"(jdbc:oracle:\w+:[^/\s@:]+/([^\s@]+)@|hooks\.slack\.com/services/([\w/]+)|[Bb]earer ([\w.~+/=-]{16,})|)"
      R"((?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+|dapi[0-9a-f]{32}|gh[pousr]_[A-Za-z0-9]{30,}|)"
      R"(xox[abpr]-[\w-]{10,}|AIza[\w-]{35}|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*)",
      RE2::Latin1);

  // Nearly all text holds no secret, and one pass shows that.
  static const RE2 any_of_them("(?:" + assignment.pattern() + ")|" + recognisable.pattern() + "|://\\S*@", RE2::Latin1);
  if (!matches(text, any_of_them)) return;

  redact_matches(text, recognisable, [](const Match& match) {
    const auto* const group =
        std::find_if(match.groups.begin() + 1, match.groups.end(), [](std::string_view part) { return !part.empty(); });
    return group != match.groups.end() ? *group : match.groups[0];
  });
  redact_matches(text, url, url_credentials);
  redact_matches(text, assignment, assigned_secret);
}

}  // namespace

void Redactor::redact(Settings& settings) {
  // A setting's key is no column name, so the word counts anywhere in it, as it does for Spark.
  static const RE2 secret_key(
      "(?i)" + secret_name_ending +
          R"(|connection[._-]?string|\.sas\.|[._](?:pass|auth)$|auth\.user\.info|keyfile\.json|\.(?:sse-?c?|encryption)\.key)",
      RE2::Latin1);
  static const RE2 about_a_secret(
      R"((?i)[._-](providers?|class|impl|type|regex|endpoint|expiry|period|ttl|interval|timeout|lifetime|length|size|count|retries)$)",
      RE2::Latin1);
  for (auto& [key, value] : settings) {
    if (value.empty() || parse_boolean(value) || !matches(key, secret_key) || matches(key, about_a_secret)) continue;
    remember(value);
    value = redacted_mark;
  }
  for (auto& [key, value] : settings) redact(value);

  // Classpath entries and job properties can be URLs, which are then the keys.
  for (auto entry = settings.begin(); entry != settings.end();) {
    const auto current = entry++;
    if (!contains(current->first, "://")) continue;
    std::string key = current->first;
    redact(key);
    if (key == current->first) continue;
    settings.emplace(std::move(key), std::move(current->second));
    settings.erase(current);
  }
}

void Redactor::remember(const std::string& secret) {
  // Only what could not also be a column, a class, a path or a number: replacing those would break the diagnosis.
  constexpr std::size_t min_bytes = 8;
  constexpr std::size_t max_secrets = 32;
  const bool has_digit = secret.find_first_of("0123456789") != std::string::npos;
  const bool name_like =
      std::ranges::all_of(secret, [](char byte) { return is_word_byte(byte) || contains("./:", {&byte, 1}); });
  const bool has_capital = std::ranges::any_of(secret, [](unsigned char byte) { return std::isupper(byte) != 0; });
  if (secret.size() < min_bytes || secret == redacted_mark || (name_like && !(has_digit && has_capital))) return;
  if (known_secrets_.size() < max_secrets && std::ranges::find(known_secrets_, secret) == known_secrets_.end())
    known_secrets_.push_back(secret);
}

void Redactor::redact(std::string& text) const {
  constexpr std::size_t shortest_secret = 5;  // "pwd=x"
  if (text.size() < shortest_secret || text == redacted_mark) return;
  for (const std::string& secret : known_secrets_) {
    if (contains(text, secret)) boost::replace_all(text, secret, redacted_mark);
  }
  redact_by_pattern(text);
}

}  // namespace skewscope
