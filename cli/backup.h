// skewscope backup: copies a database, whether or not a service is using it.
#pragma once

#include <string>

namespace skewscope {

struct BackupOptions {
  std::string db;
  std::string config;
  std::string destination;
};

int run_backup(const BackupOptions& options);

}  // namespace skewscope
