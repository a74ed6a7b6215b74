// The logs under a prefix of a bucket, where slashes in keys stand for folders.
#pragma once

#include "sources/source.h"

namespace skewscope {

// The text after "s3://": a bucket, and then a folder or an object. With a final slash it is a folder, even if empty.
std::unique_ptr<Source> open_s3_source(const std::string& bucket_and_key);

}  // namespace skewscope
