#include "analyzer/eventlog/build/secrets/secret_names.h"

#include <algorithm>

#include "analyzer/eventlog/build/secrets/pattern.h"
#include "analyzer/model/text.h"

namespace skewscope {
namespace {

constexpr auto name_stems = std::to_array<std::string_view>({"key", "pass", "pw", "psw", "pssw", "secret", "token",
                                                             "cred", "auth", "signature", "cookie", "conn", "bearer",
                                                             "jwt", "env", "sessionid", "assertion", "dockerconfig"});
// These also start everyday words, such as "path".
constexpr auto short_name_stems = std::to_array<std::string_view>({"pat", "pin", "psk", "sas", "sig", "salt", "otp"});

// "-Ddb.sslKeyPass2" gives "_db_ssl_key_pass_".
std::string words_of_name(std::string_view name) {
  if (name.starts_with("-D")) name.remove_prefix(2);
  std::string words = "_";
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_letter = is_letter_byte(name[at]);
    const bool starts_word = at > 0 && is_upper_byte(name[at]) &&
                             (is_lower_byte(name[at - 1]) || (at + 1 < name.size() && is_lower_byte(name[at + 1])));
    if ((starts_word || !is_letter) && words.back() != '_') words += '_';
    if (is_letter) words += static_cast<char>(name[at] | ' ');
  }
  if (words.back() != '_') words += '_';
  return words;
}

Secrecy secrecy_of_words(std::string_view words) {
  static const std::string secret =
      "(?:pass_?(?:wor[dt]|wd?|phrase|code)s?|[a-z]_?pass|pwd|pss?wd?|pword|_(?:db)?pw|secret|token|credentials?|"
      "_creds?|authorization|conn(?:ection)?_?str(?:ing)?|auth_user_info|key_?file_json|_jwt|_bearer|_psk|"
      "client_?assertion|dockerconfigjson|jsessionid|"
      "(?:access|api|auth|priv(?:ate)?|secret|secur(?:e|ity)|master|admin|shared|signing|(?:en|de)crypt(?:ion)?|"
      "crypto|cipher|fernet|hmac|webhook|deploy|functions|_(?:sas|ssh|ssl|tls|aes|rsa|gpg|pgp|jwt|enc|sse|sse_?c))"
      "_?keys?(?:_?id)?)";
  // Tables are keyed by these too.
  static const std::string column_or_secret =
      "(?:_pass|_auth|_pat|_pin|_otp|_sas|secrets|signature|cookies?|"
      "(?:account|app|application|client|consumer|licen[cs]e|service|session|storage|subscription)_?key)";
  // The secret itself, in some form or for some stage.
  static const std::string form =
      "(?:_?(?:base|b|hex|pem|json|raw|plain|text|str|string|bytes|value|val|data|contents?|list|hash|header|enc|"
      "encoded|encrypted|old|new|prod|dev|test|v))*_$";

  static const Pattern everyday(
      "(?:_(?:by|com|encom|sur|tres|over|under)|_(?:first|second|third|last|next|one|two|single|multi|low|high|"
      "forward|backward)_?)pass_$|"
      "(?:partition|partitioning|sort|join|group|grouping|hot|skew|foreign|unique|composite|surrogate|business|row|"
      "range|hash|dist|bucket|merge|record|cache|object|public|idempotency|routing)_?keys?_$");
  static const Pattern no_credential(
      "_(?:is|has|use|no|num|max|min|eos|bos|pad|unk|sep|cls|mask|stop|unexpected|unrecognized|invalid)_tokens?_$|"
      "^_(?:is|has|use|no|ask|prompt)_[a-z]+_$|_num_");
  static const Pattern ends_in_secret(secret + form);
  static const Pattern ends_in_column_or_secret(column_or_secret + form);
  static const Pattern holds_secret(
      secret + "_|passw|pwd|secret|_sas_|signature_|(?:account|app|licen[cs]e|storage|subscription)_?key_");
  static const Pattern describes(
      "_(?:providers?|class|classes|impl|factory|manager|type|kind|mode|method|mechanism|scheme|algorithms?|cipher|"
      "format|"
      "version|policy|regex|pattern|prefix|suffix|endpoint|url|uri|host|port|address|file|filename|path|dir|location|"
      "names?|id|ids|alias|arn|ref|scope|col|cols|column|columns|field|table|index|enabled?|required|expiry|expires|"
      "expiration|period|ttl|interval|timeout|lifetime|age|time|date|at|ms|seconds|secs?|days|length|len|size|bits|"
      "count|counts|limit|max|min|rate|ratio|threshold|retries|attempts|status|error|exception|java|scala|py|jar|"
      "txt|csv|parquet|xml|conf|properties)_$|passwordless|secretar");
  static const Pattern hints("(?:keys?|_sig|_salt)" + form + "|_auth_|token");

  if (everyday.found_in(words)) return Secrecy::none;
  if (ends_in_secret.found_in(words)) return no_credential.found_in(words) ? Secrecy::possible : Secrecy::certain;
  if (ends_in_column_or_secret.found_in(words)) return Secrecy::likely;
  if (holds_secret.found_in(words)) return describes.found_in(words) ? Secrecy::possible : Secrecy::likely;
  return hints.found_in(words) ? Secrecy::possible : Secrecy::none;
}

Secrecy secrecy_of_spelling(std::string_view name) {
  const Secrecy by_words = secrecy_of_words(words_of_name(name));
  // Capitals do not always start words.
  const bool is_split = by_words == Secrecy::none && std::ranges::any_of(name, is_upper_byte);
  return is_split && secrecy_of_words(words_of_name(lower_case(name))) == Secrecy::certain ? Secrecy::likely : by_words;
}

bool starts_in_any_case(std::string_view text, std::string_view lower) {
  return text.size() >= lower.size() && std::equal(lower.begin(), lower.end(), text.begin(),
                                                   [](char wanted, char byte) { return wanted == (byte | ' '); });
}

}  // namespace

Secrecy secrecy_of(std::string_view name) {
  if (!has_name_stem(name)) return Secrecy::none;
  const std::string_view variable = variable_set_by(name);
  return variable.empty() ? secrecy_of_spelling(name) : secrecy_of_variable(variable);
}

Secrecy secrecy_of_variable(std::string_view name) {
  // Options and proxies can hold a secret, but in a form that shows in any text.
  static const Pattern harmless(
      "(?i)PATH|HOME|USER|SHELL|TERM|TZ|LANG|LANGUAGE|LC_[A-Z]+|TMPDIR|(?:OLD)?PWD|HOSTNAME|"
      "(?:\\w+_)?(?:CLASSPATH|LIBRARY_PATH)|LD_PRELOAD|(?:JAVA|SPARK|HADOOP)_(?:\\w+_)?OPTS|JAVA_TOOL_OPTIONS|"
      "PYTHON(?:PATH|HOME|HASHSEED|UNBUFFERED|IOENCODING|WARNINGS)|PYSPARK_(?:DRIVER_)?PYTHON|VIRTUAL_ENV|"
      "CONDA_(?:PREFIX|DEFAULT_ENV)|SPARK_(?:USER|LOCAL_IP|LOCAL_HOSTNAME|PUBLIC_DNS)|HADOOP_USER_NAME|"
      "(?:HTTPS?|NO)_PROXY|CUDA_VISIBLE_DEVICES|MALLOC_ARENA_MAX|YARN_CONTAINER_RUNTIME_(?:TYPE|DOCKER_IMAGE|DOCKER_"
      "MOUNTS)");
  static const Pattern harmless_kind(
      "(?i)(?:\\w+_)?(?:HOME|PATH|DIRS?|THREADS|CORES|MEMORY|PORT|REGION|VERSION|LEVEL|TIMEOUT|TIMEZONE)|"
      "(?:APP_|DEPLOY_)?(?:ENV|ENVIRONMENT|STAGE)|AWS_PROFILE");
  if (harmless.matches(name)) return Secrecy::none;
  return std::max(secrecy_of_spelling(name), harmless_kind.matches(name) ? Secrecy::possible : Secrecy::likely);
}

std::string_view variable_set_by(std::string_view setting) {
  static const Pattern in_spark(R"((?i)(?:executor|driver|master)[._]?env\.(.+))");
  static const Pattern elsewhere(R"((?:Env|[._-]env)(?:[._]?[Vv]ars?|ironment)?\.([A-Z][A-Z0-9_]*)$)");
  if (!contains(setting, "nv")) return {};
  const std::string_view variable = in_spark.group_in(setting);
  return variable.empty() ? elsewhere.group_in(setting) : variable;
}

bool is_secret(Secrecy secrecy, std::string_view value) {
  if (secrecy <= Secrecy::possible) return secrecy == Secrecy::possible && looks_generated(value);
  static const Pattern says_nothing(
      R"(\s*(?i:true|false|yes|no|null|none|nil|\?|%s|\$\{(?:env:)?[\w.]+\}|\{\{secrets/[\w./-]+\}\})?\s*)");
  static const Pattern ordinary(
      R"(-?\d{1,3}(?:\.\d+|ms|[smhdkg])?|(?:[a-z]\w*\.){2,}[A-Z][A-Za-z$]+|)"
      R"((?i:on|off|auto|default|simple|kerberos|nosasl|ldap|basic|oauth2?|iam|required|enabled|disabled))");
  return !says_nothing.matches(value) && (secrecy == Secrecy::certain || !ordinary.matches(value));
}

bool looks_generated(std::string_view value) {
  // A key of 96 bits has 16 characters in base64.
  constexpr std::size_t min_bytes = 16;
  if (value.size() < min_bytes || value.find_first_of(" \t\n\"'#()[]{}<>") != std::string_view::npos) return false;
  static const Pattern names_a_place(R"(://|\.[a-z]{2,10}$|^(?:[a-z]\w*\.){2,}[A-Z][\w$]+$)");
  if (names_a_place.found_in(value)) return false;

  // Words change between digits, small letters and capitals now and then. Random text does at every other byte.
  std::size_t changes = 0;
  for (std::size_t at = 1; at < value.size(); ++at) {
    const char last = value[at - 1];
    if (!is_alnum_byte(last) || !is_alnum_byte(value[at])) continue;
    if (is_digit_byte(last) != is_digit_byte(value[at]) || (is_lower_byte(last) && is_upper_byte(value[at]))) ++changes;
  }
  static const Pattern mixed_run(R"([A-Z][A-Za-z0-9]{7}|[a-z0-9]{20})");
  return changes * 4 >= value.size() || (value.front() != '/' && std::ranges::any_of(value, is_digit_byte) &&
                                         std::ranges::any_of(value, is_letter_byte) && mixed_run.found_in(value));
}

void add_name_stems(Clues& clues) {
  for (const std::string_view stem : name_stems) clues.add(stem);
  for (const std::string_view stem : short_name_stems) clues.add(stem);
}

bool starts_with_name_stem(std::string_view text) {
  const auto starts = [&](std::string_view stem) { return starts_in_any_case(text, stem); };
  return std::ranges::any_of(name_stems, starts) || std::ranges::any_of(short_name_stems, [&](std::string_view stem) {
           return starts(stem) && (text.size() == stem.size() || !is_lower_byte(text[stem.size()]));
         });
}

bool has_name_stem(std::string_view text) {
  static const Clues stems = [] {
    Clues clues;
    add_name_stems(clues);
    return clues;
  }();
  for (std::size_t at = stems.find(text, 0); at < text.size(); at = stems.find(text, at + 1)) {
    if (starts_with_name_stem(text.substr(at))) return true;
  }
  return false;
}

}  // namespace skewscope
