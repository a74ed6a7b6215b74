// What an address means. Nothing here uses the network.
#include <doctest/doctest.h>

#include <cstdlib>

#include "sources/s3/bucket.h"
#include "sources/s3/iso_time.h"
#include "sources/source.h"

namespace skewscope::test {
namespace {

std::string object_url(const std::string& bucket, const Settings& settings) {
  for (const char* name : {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"})
    ::unsetenv(name);
  return Bucket(bucket, {"default", settings}).url_of("day=1/a b+c");
}

}  // namespace

TEST_CASE("a bucket's name goes in the host on AWS, and in the path elsewhere") {
  const std::string key = "/day%3D1/a%20b%2Bc";
  CHECK(object_url("logs", {}) == "https://logs.s3.us-east-1.amazonaws.com" + key);
  CHECK(object_url("logs", {{"region", "cn-north-1"}}) == "https://logs.s3.cn-north-1.amazonaws.com.cn" + key);
  CHECK(object_url("my.logs", {{"region", "eu-west-1"}}) == "https://s3.eu-west-1.amazonaws.com/my.logs" + key);
  CHECK(object_url("logs", {{"endpoint_url", "http://store:9000/"}}) == "http://store:9000/logs" + key);
  CHECK(object_url("logs", {{"endpoint_url", "https://store:443"}, {"s3.addressing_style", "virtual"}}) ==
        "https://logs.store" + key);
  CHECK_THROWS_AS(object_url("logs", {{"region", "x.example.com/"}}), Error);
  CHECK_THROWS_AS(object_url("logs#", {}), Error);
  CHECK_THROWS_AS(object_url("logs", {{"endpoint_url", "store:9000"}}), Error);
}

TEST_CASE("a History Server is known by the address of any of its pages") {
  const auto meaning = [](const std::string& url) { return open_source(url)->address(); };
  CHECK(meaning("http://name:secret@spark:18080/?page=1") == "http://spark:18080");
  CHECK(meaning("http://spark/api/v1/applications/") == "http://spark");
  CHECK(meaning("https://gateway/spark/history/") == "https://gateway/spark/history");
  CHECK(meaning("http://spark/history/app-1/stages/stage/?id=3") == "http://spark/history/app-1");
  CHECK(meaning("https://gateway/history/history/app-1/2/jobs/") == "https://gateway/history/history/app-1/2");
  CHECK(meaning("http://spark/api/v1/applications/app-1/2/logs") == "http://spark/history/app-1/2");
  CHECK_THROWS_AS(meaning("http://name:12/secret@spark"), Error);
}

TEST_CASE("other schemes are refused with a way forward, and file:// is a path") {
  CHECK_THROWS_WITH(open_source("hdfs://namenode/logs"), doctest::Contains("hdfs://"));
  CHECK(open_source("file:///tmp/spark-events")->address() == "/tmp/spark-events");
  CHECK(open_source("logs/a://b")->kind() == SourceKind::files);
}

TEST_CASE("AWS's times") {
  CHECK(parse_iso_seconds("1970-01-02T00:00:01.999Z") == 86'401);
  CHECK(parse_iso_seconds("1970-01-02T01:00:00+01:00") == 86'400);
  CHECK_FALSE(parse_iso_seconds("yesterday"));
}

}  // namespace skewscope::test
