// One bucket on S3 or a compatible store: listing and reading its objects.
#pragma once

#include "sources/http/http_client.h"
#include "sources/s3/aws_credentials.h"
#include "sources/s3/aws_profile.h"

namespace skewscope {

struct S3Object {
  std::string key;
  std::int64_t bytes = 0;
  std::int64_t modified_s = 0;
};

// For any number of threads.
class Bucket {
 public:
  // Throws when the name, region or endpoint will not do.
  Bucket(std::string name, const AwsProfile& profile);

  void list(const std::string& prefix, const std::function<void(const S3Object&)>& take, const std::stop_token& stop);
  std::unique_ptr<ByteSource> open(const std::string& key, const std::stop_token& stop, const OnRead& on_read);
  std::int64_t size_of(const std::string& key, const std::stop_token& stop);

  // Where an object is asked for.
  std::string url_of(const std::string& key) const;

 private:
  HttpResource resource(const std::string& key, const std::string& query = {});
  HttpFault explain(const HttpRefusal& refusal, std::string_view permission);
  std::string region() const;

  std::string name_;
  std::string endpoint_;  // empty for AWS
  bool name_in_host_ = false;
  std::string ca_file_;
  mutable std::mutex region_mutex_;
  std::string region_;  // corrected when the store names another
  AwsCredentials credentials_;
  HttpClient http_;
};

}  // namespace skewscope
