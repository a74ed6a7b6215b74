#include "analyzer/eventlog/build/secrets/shaped_secrets.h"

#include <algorithm>
#include <vector>

#include "analyzer/eventlog/build/secrets/pattern.h"
#include "analyzer/eventlog/build/secrets/value_extent.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

enum class Hides : std::uint8_t {
  all,        // the start and its rest
  group,      // the first group of the rest
  next_value  // the value after the rest
};

struct Shape {
  std::string_view starts;  // with "|" between them
  Hides hides;
  LazyRE2 rest;  // compiled when a text first has one of the starts, which few logs do
};

const auto& secret_shapes() {
  constexpr auto bytes = RE2::Latin1;
  static const std::array<Shape, 22> shapes = {{
      {"AKIA|ASIA", Hides::all, {"[A-Z0-9]{16,}", bytes}},
      // A JSON web token, or any other JSON in base64.
      {"eyJ", Hides::all, {R"([\w-]{8,}(?:\.[\w-]{8,}\.[\w.-]*|[\w+/-]{24,}=*))", bytes}},
      {"dapi|dose|dkea", Hides::all, {R"([0-9a-f]{32,}(?:-\d+)?)", bytes}},
      {"ghp_|gho_|ghu_|ghs_|ghr_|hf_|npm_|gsk_|shpat_|whsec_|sk_live_|sk_test_|rk_live_",
       Hides::all,
       {R"([A-Za-z0-9]{16,}\w*)", bytes}},
      {"github_pat_|glpat-|glsa_|sk-proj-|sk-ant-|sk-svcacct-|sk-admin-|pypi-AgE|dckr_pat_|dop_v1_|GOCSPX-|AIza|ATATT|"
       "xoxa-|xoxb-|xoxp-|xoxr-|xoxs-|xapp-|ya29.|hvs.|AGE-SECRET-KEY-",
       Hides::all,
       {R"([\w-]{10,}(?:[.=][\w-]+)*)", bytes}},
      {"sk-", Hides::all, {R"([A-Za-z0-9]{20,}[\w-]*)", bytes}},
      {"SG.", Hides::all, {R"([\w-]{16,}\.[\w-]{16,})", bytes}},
      {"-----BEGIN ",
       Hides::all,
       {R"([A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|[\w\s+/=\\])*)",
        bytes}},
      // All that an earlier release left of an encrypted key's start.
      {"-Type: 4,ENCRYPTED", Hides::all, {R"((?:DEK-Info: [^\n\\]*|[\w\s+/=\\])*)", bytes}},
      {"Bearer |bearer |BEARER ", Hides::group, {R"(([\w.~+/=-]{16,}))", bytes}},
      {"hooks.slack.com/|discord.com/api/|webhook.office.com/", Hides::group, {R"(\w+/([\w/@-]+))", bytes}},
      {"api.telegram.org/bot", Hides::group, {R"((\d+:[\w-]+))", bytes}},
      {"?code=|&code=", Hides::group, {R"(([\w%=/+-]{20,}))", bytes}},
      {"jdbc:oracle:", Hides::group, {R"(\w+:[^/\s@:]{1,128}/("[^"]{1,128}"|\S{1,128})@)", bytes}},
      {"sqlplus |sqlldr ", Hides::group, {R"((?:-\w+ )*[^/\s]{1,128}/([^\s@]+))", bytes}},
      {"IDENTIFIED |identified |Identified ", Hides::next_value, {R"((?i)(?:with \w+ )?by\s+(?:password )?)", bytes}},
      {"curl ", Hides::next_value, {R"((?:.*?[ '"])?(?:-u ?|-U |--(?:proxy-)?user[ =])["']?[^\s:]*:)", bytes}},
      {"mysql |mysqldump |mysqladmin |mariadb ", Hides::next_value, {"(?:|.*? )-p", bytes}},
      {"beeline |sshpass |mongo |mongosh |docker login |az login ", Hides::next_value, {"(?:|.*? )-p ?", bytes}},
      {"sqlcmd |bcp |isql ", Hides::next_value, {"(?:.*? )?-P ?", bytes}},
      {"redis-cli ", Hides::next_value, {"(?:.*? )?-a ", bytes}},
      {"aes_encrypt(|aes_decrypt(", Hides::next_value, {R"((?:[^(),]|\((?:[^()]|\([^()]*\))*\))+, ?)", bytes}},
  }};
  return shapes;
}

struct ShapeStart {
  std::string_view text;
  const Shape* shape;
};

const std::vector<ShapeStart>& shape_starts() {
  static const std::vector<ShapeStart> starts = [] {
    std::vector<ShapeStart> all;
    for (const Shape& shape : secret_shapes()) {
      for (std::string_view rest = shape.starts; !rest.empty(); rest = after(rest, "|"))
        all.push_back({before(rest, "|"), &shape});
    }
    return all;
  }();
  return starts;
}

// "is identified by its name" is a sentence, and a plan's column is no key.
std::string_view value_after_shape(std::string_view text, std::string_view start, std::string_view earlier) {
  if (const auto quoted = quoted_value(text)) return *quoted;
  const std::string_view word = bare_value(text, {.before = earlier});
  const bool is_prose = start == "identified " && std::ranges::all_of(word, is_lower_byte);
  return is_prose || (start.ends_with('(') && !word.starts_with("0x")) ? std::string_view() : word;
}

std::string_view secret_of_shape(std::string_view text, std::size_t at, const ShapeStart& start) {
  const Shape& shape = *start.shape;
  const std::size_t from = at + start.text.size();
  std::array<re2::StringPiece, 2> found;
  const auto matches_up_to = [&](std::size_t end) {
    return shape.rest->Match({text.data(), text.size()}, from, std::min(end, text.size()), RE2::ANCHOR_START,
                             found.data(), shape.hides == Hides::group ? 2 : 1);
  };
  if (!matches_up_to(from + (2 * glance_bytes))) return {};
  if (shape.hides == Hides::next_value) {
    const std::size_t end = from + found[0].size();
    const std::size_t seen = std::min(end, glance_bytes);
    const auto value_within = [&](std::size_t size) {
      return value_after_shape(text.substr(end, size), start.text, text.substr(end - seen, seen));
    };
    return value_within(glance_bytes).empty() ? std::string_view() : value_within(text.size());
  }
  matches_up_to(text.size());
  if (shape.hides == Hides::group) return {found[1].data(), found[1].size()};
  return text.substr(at, start.text.size() + found[0].size());
}

// A password may hold any character, so it reaches to the URL's last "@".
std::string_view url_credentials(std::string_view scheme, std::string_view url) {
  static const Pattern port_and_path(R"([^:]*:\d+[/;?,])");
  static const Pattern string_end(R"(["'][\s,:)\]}])");
  url = url.substr(0, url.find("://"));
  url = url.substr(
      0, static_cast<std::size_t>(
             std::ranges::find_if(url, [](char byte) { return byte == ' ' || byte == '\n' || byte == '\t'; }) -
             url.begin()));
  std::string_view userinfo = url.substr(0, url.rfind('@'));
  if (userinfo.size() == url.size()) return {};
  // In JSON without spaces, a later string may hold an "@" too.
  for (std::size_t at = 0; at < userinfo.size(); ++at) {
    if (!is_one_of(userinfo[at], "\"'") || !string_end.starts(userinfo.substr(at, 2))) continue;
    if (!contains(userinfo.substr(0, at), "@")) return {};
    userinfo = userinfo.substr(0, userinfo.rfind('@', at));
  }
  const std::size_t colon = userinfo.find(':');
  if (userinfo.find_first_of("/?;") < colon) return {};
  if (colon != std::string_view::npos) return port_and_path.starts(userinfo) ? "" : userinfo.substr(colon + 1);
  // On the web a lone name is a token. In abfss:// and wasbs:// it is the container.
  const std::string lower = lower_case(scheme);
  return lower.ends_with("http") || lower.ends_with("https") ? userinfo : "";
}

}  // namespace

void add_shape_starts(Clues& clues) {
  clues.add("://");
  for (const ShapeStart& start : shape_starts()) clues.add(start.text);
}

std::string_view shaped_secret_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("://")) {
    const std::size_t scheme_bytes = std::min(at, std::string_view("https").size());
    return url_credentials(text.substr(at - scheme_bytes, scheme_bytes), rest.substr(3));
  }
  // "task-…" holds no "sk-" key. An escape such as \n or %20 ends a word too.
  const bool after_escape = (at > 1 && text[at - 2] == '\\') || (at > 2 && text[at - 3] == '%');
  if (at > 0 && is_letter_byte(text[at - 1]) && is_lower_byte(rest.front()) && !after_escape) return {};
  for (const ShapeStart& start : shape_starts()) {
    if (start.text.front() == rest.front() && rest.starts_with(start.text)) {
      if (const std::string_view secret = secret_of_shape(text, at, start); !secret.empty()) return secret;
    }
  }
  return {};
}

}  // namespace skewscope
