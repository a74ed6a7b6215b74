#include "server/service.h"

#include <fmt/core.h>

#include "server/api/routes.h"
#include "server/ingest/importer.h"
#include "server/ingest/watch.h"
#include "server/log.h"

namespace skewscope {
namespace {

void refresh_findings(RunLibrary& library, const std::stop_token& stop) {
  const std::int64_t count = library.refresh_stale(stop, [](const RunRow& row, const Error& error) {
    log_error(fmt::format("{}: {}", row.run.app_id, error.sentence()));
  });
  if (count > 0) log_info(fmt::format("analysed {} stored runs again, under new rules or thresholds", count));
}

}  // namespace

// In the order of starting. Whatever can be refused comes before the database, so a refusal leaves no file behind.
struct Service::Parts {
  explicit Parts(ServiceSettings given) : settings(std::move(given)) {
    database.write([&](Connection& db) {
      recover_imports(db);
      keep_only_watches(db, directories);
    });
    importer.emplace(library, uploads);
    for (const std::string& directory : directories)
      watches.emplace_back(database, directory, settings.poll_interval, [this] { importer->wake(); });
    upkeep.emplace("upkeep", std::chrono::hours(1), [this](const std::stop_token& stop) {
      refresh_findings(library, stop);
      return false;
    });
    add_routes();
    listener.start([this](Request request) { return access.begin(std::move(request), router); });
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() { listener.stop(); }

  void add_routes() {
    add_import_routes(router, database, uploads, *importer);
    add_watch_routes(router, database, watches);
    add_report_routes(router, run_routes, library);
    add_rule_routes(router, settings.thresholds);
    add_application_routes(router, library);
    add_history_routes(run_routes);
    add_web_routes(router, run_routes);
  }

  ServiceSettings settings;
  Access access{settings.access, settings.http.host, settings.public_url};
  std::vector<std::string> directories = checked_directories(settings.watch);
  Listener listener{settings.http};
  Database database{settings.db};
  UploadFolder uploads{database, settings.uploads};
  RunLibrary library{database, settings.thresholds, static_cast<std::size_t>(settings.cache_bytes)};
  Router router;
  RunRoutes run_routes{router, library};
  std::optional<Importer> importer;
  std::list<Watch> watches;
  std::optional<Worker> upkeep;
};

Service::Service(ServiceSettings settings) : parts_(std::make_unique<Parts>(std::move(settings))) {}
Service::~Service() = default;

std::string Service::url() const { return parts_->listener.url(); }
const Router& Service::router() const { return parts_->router; }

}  // namespace skewscope
