#include "cli/backup.h"

#include <fmt/core.h>

#include "analyzer/model/units.h"
#include "cli/exit_status.h"
#include "server/settings.h"

namespace skewscope {

int run_backup(const BackupOptions& options) {
  const ServiceSettings settings = options.config.empty() ? ServiceSettings() : read_service_settings(options.config);
  back_up_database(options.db.empty() ? settings.db : std::filesystem::path(options.db), options.destination);
  fmt::print("Wrote {} ({})\n", options.destination,
             human_bytes(static_cast<double>(std::filesystem::file_size(options.destination))));
  return exit_ok;
}

}  // namespace skewscope
