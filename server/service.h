// The whole service: it runs from construction to destruction.
#pragma once

#include "server/settings.h"

namespace skewscope {

class Service {
 public:
  // Throws when the settings, the port or the database will not do.
  explicit Service(ServiceSettings settings);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  // Where it listens, such as "http://127.0.0.1:8080".
  std::string url() const;

  const Router& router() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace skewscope
