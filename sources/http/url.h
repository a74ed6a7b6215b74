// Taking URLs apart, and putting text into them.
#pragma once

#include <string>
#include <string_view>

namespace skewscope {

// All are empty when the text is no URL.
struct UrlParts {
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;  // still escaped
  std::string username;
  std::string password;

  std::string authority() const { return port.empty() ? host : host + ":" + port; }
};

UrlParts parse_url(const std::string& url);

// Whether the host of a URL is this machine.
bool names_loopback(std::string_view host);

// Escapes all but letters, digits and "-._~", which is also the form that AWS signs.
std::string url_escaped(std::string_view text);

}  // namespace skewscope
