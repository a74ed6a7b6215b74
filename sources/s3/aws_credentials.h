// AWS keys, from the environment, the profile, or the profile's credential_process. No metadata address is ever asked.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

namespace skewscope {

struct AwsKey {
  std::string id;  // empty when there are no credentials, which does for a public bucket
  std::string secret;
  std::string session_token;
  std::string origin;  // for people, such as "the environment"
  std::int64_t renew_at_s = 0;
};

// Temporary keys expire while a service runs, so they are looked up again in time.
class AwsCredentials {
 public:
  AwsKey current();

  // The store has said that the current key is no longer good.
  void expire();

 private:
  std::mutex mutex_;
  AwsKey key_;
};

}  // namespace skewscope
