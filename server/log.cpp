#include "server/log.h"

#include <spdlog/cfg/helpers.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <cstdlib>

#include "server/text.h"

namespace skewscope {
namespace {

void write_log_line(spdlog::level::level_enum level, std::string message) {
  static const auto logger = [] {
    auto made = spdlog::stderr_logger_mt("skewscope");
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    if (const char* lowest = std::getenv("SKEWSCOPE_LOG")) spdlog::cfg::helpers::load_levels(lowest);
    return made;
  }();
  logger->log(level, spdlog::string_view_t(without_control_characters(std::move(message))));
}

}  // namespace

void log_info(std::string message) { write_log_line(spdlog::level::info, std::move(message)); }
void log_warning(std::string message) { write_log_line(spdlog::level::warn, std::move(message)); }
void log_error(std::string message) { write_log_line(spdlog::level::err, std::move(message)); }

}  // namespace skewscope
