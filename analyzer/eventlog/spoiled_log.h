// The refusal of what may well have been meant as a log: an empty, cut or re-encoded file, and not some other file.
#pragma once

#include "analyzer/error.h"

namespace skewscope {

class SpoiledLog : public Error {
 public:
  SpoiledLog(const std::string& message, std::string hint) : Error(ErrorKind::not_a_log, message, std::move(hint)) {}
};

}  // namespace skewscope
