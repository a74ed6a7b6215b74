#include "analyzer/eventlog/build/text_keeper.h"

#include <fmt/core.h>

#include "analyzer/error.h"

namespace skewscope {

std::string TextKeeper::keep(std::string text) {
  charge(std::ssize(text));
  redactor_.redact(text);
  return text;
}

Settings TextKeeper::keep(Settings settings) {
  redactor_.redact(settings);
  return settings;
}

SharedText TextKeeper::share(std::string text) {
  if (text.empty()) return {};
  const auto [entry, is_new] = shared_.try_emplace(std::move(text));
  if (is_new) entry->second = SharedText(keep(entry->first));
  return entry->second;
}

void TextKeeper::charge(std::int64_t bytes) {
  kept_bytes_ += bytes;
  require_within(static_cast<std::size_t>(std::max<std::int64_t>(kept_bytes_, 0)), max_bytes_,
                 "bytes of plans, texts and SQL metrics");
}

void require_within(std::size_t count, std::int64_t limit, const char* what) {
  if (std::cmp_greater(count, limit))
    throw Error(ErrorKind::over_limit, fmt::format("holds more than {} {}, the limit for one run", limit, what));
}

}  // namespace skewscope
