// Sending less: nothing to a client that has the reply already, and gzip to one that takes it.
#pragma once

#include "server/http/message.h"
#include "storage/lru_cache.h"

namespace skewscope {

// Safe from any thread.
class Negotiation {
 public:
  // For the reply to a GET, with the values of the request's two headers.
  void apply(Response& response, std::string_view if_none_match, std::string_view accept_encoding);

 private:
  // By entity tag: many clients ask for the same few replies.
  LruCache<std::string, std::string> compressed_{std::size_t{16} << 20};
};

}  // namespace skewscope
