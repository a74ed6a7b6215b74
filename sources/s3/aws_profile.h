// The chosen profile in AWS's two shared files, ~/.aws/config and ~/.aws/credentials.
#pragma once

#include "analyzer/model/settings.h"

namespace skewscope {

struct AwsProfile {
  std::string name;
  Settings settings;  // a nested one goes by both names, such as "s3.endpoint_url"

  // Empty when it is not set.
  std::string operator[](std::string_view key) const;
};

// Throws when AWS_PROFILE names one that neither file has.
AwsProfile read_aws_profile();

}  // namespace skewscope
