#include "sources/s3/bucket.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <pugixml.hpp>

#include "sources/environment.h"
#include "sources/http/url.h"
#include "sources/s3/iso_time.h"

namespace skewscope {
namespace {

// S3 wants the hash of the body in a header, which libcurl 7.88 does not add. A GET has no body.
constexpr std::string_view empty_body_header =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

// Such a word can neither change where a request goes nor smuggle text into a message.
bool is_plain_word(const std::string& text) {
  static const RE2 word(R"([A-Za-z0-9][\w.-]{0,254})", RE2::Latin1);
  return RE2::FullMatch(text, word);
}

std::string aws_setting(std::initializer_list<const char*> variables, const AwsProfile& profile,
                        std::initializer_list<std::string_view> keys) {
  std::string value = from_environment(variables);
  for (const std::string_view key : keys) {
    if (value.empty()) value = profile[key];
  }
  return value;
}

int aws_attempts(const AwsProfile& profile) {
  const auto asked_for = parse_integer(aws_setting({"AWS_MAX_ATTEMPTS"}, profile, {"max_attempts"}));
  return static_cast<int>(std::clamp<std::int64_t>(asked_for.value_or(HttpClient::default_attempts), 1, 100));
}

std::string checked_endpoint(const std::string& endpoint) {
  if (endpoint.empty()) return {};
  UrlParts url = parse_url(endpoint);
  if ((url.scheme != "http" && url.scheme != "https") || !url.username.empty()) {
    throw Error(ErrorKind::usage, "has an S3 endpoint that is not a plain http:// or https:// address",
                "Check AWS_ENDPOINT_URL, or endpoint_url in the profile");
  }
  while (url.path.ends_with('/')) url.path.pop_back();
  return fmt::format("{}://{}{}", url.scheme, url.authority(), url.path);
}

std::string hint_for_denial(std::string_view code, const AwsKey& key, std::string_view permission) {
  if (key.id.empty())
    return "No credentials were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
  if (code == "InvalidAccessKeyId") return fmt::format("The store does not know the key from {}", key.origin);
  if (code == "SignatureDoesNotMatch") return fmt::format("Check the secret key in {}", key.origin);
  if (code == "InvalidToken") return fmt::format("Check the session token in {}", key.origin);
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock";
  return fmt::format("The key from {} needs {}", key.origin, permission);
}

}  // namespace

Bucket::Bucket(std::string name, const AwsProfile& profile)
    : name_(std::move(name)),
      endpoint_(checked_endpoint(
          aws_setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, profile, {"s3.endpoint_url", "endpoint_url"}))),
      ca_file_(aws_setting({"AWS_CA_BUNDLE"}, profile, {"ca_bundle"})),
      region_(aws_setting({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile, {"region"})),
      http_(aws_attempts(profile)) {
  if (region_.empty()) region_ = "us-east-1";
  if (!is_plain_word(name_)) {
    throw Error(ErrorKind::usage, "does not start with the name of a bucket",
                "Write s3://BUCKET/PREFIX. Credentials go in the AWS variables or profile");
  }
  if (!is_plain_word(region_)) throw Error(ErrorKind::usage, "has an AWS region that is not valid", "Check AWS_REGION");
  // AWS's certificate does not cover a name with dots, and other stores seldom have a host for each bucket.
  const bool fits_host = name_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  const std::string style = profile["s3.addressing_style"];
  name_in_host_ = style == "virtual" || (style != "path" && endpoint_.empty() && fits_host);
}

std::string Bucket::region() const {
  const std::scoped_lock lock(region_mutex_);
  return region_;
}

std::string Bucket::url_of(const std::string& key) const {
  std::string url = endpoint_;
  if (url.empty())
    url = fmt::format("https://s3.{}.amazonaws.com{}", region(), region().starts_with("cn-") ? ".cn" : "");
  const std::string path = boost::replace_all_copy(url_escaped(key), "%2F", "/");
  if (name_in_host_) return url.insert(url.find("://") + 3, name_ + ".") + "/" + path;
  return fmt::format("{}/{}{}{}", url, name_, key.empty() ? "" : "/", path);
}

HttpResource Bucket::resource(const std::string& key, const std::string& query) {
  const auto request = [this, key, query] {
    const AwsKey signer = credentials_.current();
    HttpRequest made{.url = url_of(key) + query, .ca_file = ca_file_};
    if (signer.id.empty()) return made;
    made.username = signer.id;
    made.password = signer.secret;
    made.aws_region = region();
    made.headers.emplace_back(empty_body_header);
    if (!signer.session_token.empty()) made.headers.push_back("x-amz-security-token: " + signer.session_token);
    return made;
  };
  const std::string_view permission = key.empty() ? "s3:ListBucket" : "s3:GetObject";
  return {request, [this, permission](const HttpRefusal& refusal) { return explain(refusal, permission); }};
}

// Of the store's reply only the code is repeated. The rest can quote the request, session token and all.
HttpFault Bucket::explain(const HttpRefusal& refusal, std::string_view permission) {
  pugi::xml_document reply;
  reply.load_buffer(refusal.body.data(), refusal.body.size());
  std::string code = reply.child("Error").child_value("Code");
  if (!is_plain_word(code)) code = fmt::format("HTTP {}", refusal.status);
  const auto fault = [&](std::string_view cause, std::string hint = {}, bool may_pass = false) {
    return HttpFault{Error(ErrorKind::unreadable, fmt::format("cannot be read: {} ({})", cause, code), std::move(hint)),
                     may_pass};
  };

  std::string home = refusal.header("x-amz-bucket-region");
  if (home.empty()) home = reply.child("Error").child_value("Region");
  if (is_plain_word(home) &&
      (refusal.status / 100 == 3 || code == "AuthorizationHeaderMalformed" || home != region())) {
    const std::scoped_lock lock(region_mutex_);
    region_ = home;
    return fault("the bucket is in the region " + home, "Set AWS_REGION, and check the endpoint", true);
  }
  if (code == "NoSuchBucket")
    return {Error(ErrorKind::not_found, "is in a bucket that does not exist", "Check its name, and the endpoint")};
  if (code == "NoSuchKey") return {Error(ErrorKind::not_found, "does not exist")};
  if (code == "InvalidObjectState") return fault("it is in an archive storage class", "Restore it first");
  if (code == "ExpiredToken" || code == "TokenRefreshRequired") {
    const std::string origin = credentials_.current().origin;
    credentials_.expire();
    return fault(fmt::format("the key from {} has expired", origin), "Renew it", true);
  }
  if (refusal.status == 401 || refusal.status == 403 || code == "InvalidToken")
    return fault("access is denied", hint_for_denial(code, credentials_.current(), permission));
  return fault("the store refused", {}, code == "RequestTimeout");
}

void Bucket::list(const std::string& prefix, const std::function<void(const S3Object&)>& take,
                  const std::stop_token& stop) {
  for (std::string token;;) {
    // In the order of their names, because libcurl 7.88 signs the query as it stands.
    const std::string query =
        fmt::format("?{}list-type=2&prefix={}", token.empty() ? "" : "continuation-token=" + url_escaped(token) + "&",
                    url_escaped(prefix));
    std::string reply = http_.fetch(resource("", query), stop);
    pugi::xml_document document;
    const bool is_whole = document.load_buffer_inplace(reply.data(), reply.size());
    const pugi::xml_node page = document.child("ListBucketResult");
    const bool has_more = page.child("IsTruncated").text().as_bool();
    const std::string next = page.child_value("NextContinuationToken");
    if (!is_whole || page.empty() || (has_more && (next.empty() || next == token)))
      throw Error(ErrorKind::unreadable, "was not listed as S3's ListObjectsV2 would", "Check the endpoint");
    for (const pugi::xml_node object : page.children("Contents")) {
      take({object.child_value("Key"), object.child("Size").text().as_llong(),
            parse_iso_seconds(object.child_value("LastModified")).value_or(0)});
    }
    if (!has_more) return;
    token = next;
  }
}

std::unique_ptr<ByteSource> Bucket::open(const std::string& key, const std::stop_token& stop, const OnRead& on_read) {
  return http_.open(resource(key), stop, on_read);
}

std::int64_t Bucket::size_of(const std::string& key, const std::stop_token& stop) {
  return http_.size_of(resource(key), stop);
}

}  // namespace skewscope
