#include "analyzer/eventlog/expansion.h"

#include <fmt/core.h>

#include <algorithm>

#include "analyzer/error.h"

namespace skewscope {

void Expansion::check_waste(std::int64_t bytes) {
  if (stop_.stop_requested())
    throw Error(ErrorKind::cancelled, "was not read to its end, because Skewscope is stopping");
  if (bytes <= limits_.wasted_bytes) return;
  exceeded_ = true;
  throw Error(ErrorKind::over_limit,
              fmt::format("holds more than {} MiB of blank, malformed, repeated or unrelated data, the limit",
                          limits_.wasted_bytes / mebibyte),
              "Pass the event logs on their own");
}

void Expansion::add_packed(std::int64_t bytes) { check_waste(packed_waste_ += bytes); }

// They excuse their own size in each layer around them.
void Expansion::add_unpacked(std::int64_t bytes) { check_waste(packed_waste_ -= bytes * limits_.nesting); }

void Expansion::add_spooled(std::int64_t bytes, std::int64_t input_bytes_so_far) {
  add_unpacked(bytes);
  spooled_bytes_ += bytes;
  const std::int64_t earned_bytes = limits_.spool_free_bytes + (input_bytes_so_far * limits_.spool_expansion);
  if (spooled_bytes_ <= std::min(limits_.spool_bytes, earned_bytes)) return;
  exceeded_ = true;
  throw Error(ErrorKind::over_limit, "expands beyond the limit for rolled parts in an archive",
              "Unpack it, and pass the folder");
}

void Expansion::add_text(std::int64_t text_bytes, std::int64_t wasted_bytes, std::int64_t new_events) {
  // Each real event earns room for a few copies of itself, so a doubled log of any size stays within the limit.
  constexpr std::int64_t credit_bytes = std::int64_t{16} << 10;
  text_waste_ += wasted_bytes - (new_events * credit_bytes);
  check_waste(text_waste_);
  text_bytes_ += text_bytes;
  if (text_bytes_ <= limits_.text_bytes) return;
  exceeded_ = true;
  throw Error(ErrorKind::over_limit,
              fmt::format("expands to more than {} MiB, the limit for one input", limits_.text_bytes / mebibyte),
              "Pass its logs one by one");
}

void Expansion::add_member() {
  if (++members_ <= limits_.archive_members) return;
  exceeded_ = true;
  throw Error(ErrorKind::over_limit, fmt::format("has more than {} members, the limit", limits_.archive_members),
              "Pass the event logs on their own");
}

}  // namespace skewscope
