#include "sources/s3/aws_credentials.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "analyzer/error.h"
#include "sources/environment.h"
#include "sources/s3/aws_profile.h"
#include "sources/s3/iso_time.h"

namespace skewscope {
namespace {

// How soon a key that was rotated in its file is noticed, and the margin before a temporary one expires.
constexpr std::int64_t aws_renewal_s = 60;

// Its output is never quoted: it may hold a key.
AwsKey key_from_process(const std::string& command, const std::string& origin) {
  std::string output;
  FILE* const pipe = ::popen(command.c_str(), "re");
  std::array<char, 4096> piece{};
  while (pipe != nullptr && std::feof(pipe) == 0 && std::ferror(pipe) == 0)
    output.append(piece.data(), std::fread(piece.data(), 1, piece.size(), pipe));
  const bool succeeded = pipe != nullptr && ::pclose(pipe) == 0;

  simdjson::dom::parser parser;
  const auto reply = parser.parse(output);
  const auto field = [&](std::string_view name) {
    std::string_view text;
    return std::string(reply[name].get(text) == simdjson::SUCCESS ? text : "");
  };
  AwsKey key{field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken"), origin, INT64_MAX};
  if (!succeeded || key.id.empty()) {
    throw Error(ErrorKind::unreadable, fmt::format("cannot be read: the credential_process of {} gave no key", origin),
                "Run it by hand, as the same user");
  }
  if (const auto expires_s = parse_iso_seconds(field("Expiration"))) key.renew_at_s = *expires_s - aws_renewal_s;
  return key;
}

AwsKey look_up_aws_key() {
  AwsKey key{from_environment({"AWS_ACCESS_KEY_ID"}), from_environment({"AWS_SECRET_ACCESS_KEY"}),
             from_environment({"AWS_SESSION_TOKEN"}), "the environment", INT64_MAX};
  if (!key.id.empty() || !key.secret.empty()) return key;

  const AwsProfile profile = read_aws_profile();
  const std::string origin = fmt::format("the AWS profile \"{}\"", profile.name);
  if (!(profile["role_arn"] + profile["sso_session"] + profile["sso_start_url"]).empty()) {
    throw Error(ErrorKind::usage,
                fmt::format("cannot be read with {}, which assumes a role or signs in by SSO", origin),
                fmt::format("Use a profile with: credential_process = aws configure export-credentials --profile {}",
                            profile.name));
  }
  if (profile["aws_access_key_id"].empty() && !profile["credential_process"].empty())
    return key_from_process(profile["credential_process"], origin);
  return {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"], origin,
          std::time(nullptr) + aws_renewal_s};
}

}  // namespace

AwsKey AwsCredentials::current() {
  const std::scoped_lock lock(mutex_);
  if (std::time(nullptr) < key_.renew_at_s) return key_;
  AwsKey key = look_up_aws_key();
  if (key.id.empty() != key.secret.empty()) {
    throw Error(ErrorKind::usage, fmt::format("cannot be read: {} has only half of an AWS key", key.origin),
                "Set both the access key id and the secret access key");
  }
  return key_ = std::move(key);
}

void AwsCredentials::expire() {
  const std::scoped_lock lock(mutex_);
  key_.renew_at_s = 0;
}

}  // namespace skewscope
