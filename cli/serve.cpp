#include "cli/serve.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>
#include <tuple>

#include "cli/exit_status.h"
#include "server/log.h"
#include "server/service.h"

namespace skewscope {
namespace {

ServiceSettings settings_for(const ServeOptions& options) {
  ServiceSettings settings = options.config.empty() ? ServiceSettings() : read_service_settings(options.config);
  add_tokens_from_environment(settings.access);
  if (options.db) settings.db = *options.db;
  if (options.host) settings.http.host = *options.host;
  if (options.port) settings.http.port = *options.port;
  if (!options.watch.empty()) settings.watch = options.watch;
  if (options.webhook) settings.alerts.add({.name = "webhook", .url = *options.webhook});
  return settings;
}

}  // namespace

int run_serve(const ServeOptions& options) {
  // Blocked before any thread starts, so that only sigwait receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // A closed pipe or a file past its size limit is then an error of one write, and not the end of the process.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  const Service service(settings_for(options));
  fmt::print("Skewscope is at {}\n", service.url());
  std::ignore = std::fflush(stdout);

  int received = 0;
  sigwait(&stop_signals, &received);
  log_info("stopping");
  return exit_ok;
}

}  // namespace skewscope
