// HTTP GET as a stream that outlasts passing faults: it tries again with backoff, from the byte that it had reached.
#pragma once

#include <mutex>
#include <stop_token>

#include "analyzer/error.h"
#include "analyzer/eventlog/bytes/byte_source.h"

namespace skewscope {

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;
  std::string username;
  std::string password;
  std::string aws_region;  // when set, the name and password are an AWS key that signs the request for S3
  std::string ca_file;
};

// A reply with another status than the one wanted.
struct HttpRefusal {
  long status = 0;
  std::string_view body;
  std::function<std::string(const char* name)> header;
};

struct HttpFault {
  Error error;
  bool may_pass = false;  // need not be set for 408, 429 and 5xx
};

struct HttpResource {
  std::function<HttpRequest()> request;  // asked at each attempt, so that credentials are fresh
  std::function<HttpFault(const HttpRefusal&)> explain;
};

// For any number of threads. Each call throws an Error whose message goes on from the resource's name.
class HttpClient {
 public:
  static constexpr int default_attempts = 5;

  // Attempts are counted since the last byte that arrived.
  explicit HttpClient(int attempts = default_attempts) : attempts_(attempts) {}

  // Valid while the client lives. Only a reply with an ETag can be resumed.
  std::unique_ptr<ByteSource> open(HttpResource resource, std::stop_token stop, OnRead on_read) const;

  // For listings: the whole body, asked for again from its start after a fault.
  std::string fetch(HttpResource resource, std::stop_token stop) const;

  // Zero when the reply does not say. Reads only the start of the body.
  std::int64_t size_of(HttpResource resource, std::stop_token stop) const;

 private:
  class Download;

  // A libcurl multi handle, which keeps its connections open from one request to the next.
  using Session = std::shared_ptr<void>;

  Session take_session() const;
  void put_back(Session session) const;

  int attempts_;
  mutable std::mutex mutex_;
  mutable std::vector<Session> idle_sessions_;
};

}  // namespace skewscope
