// The History Server's routes over a real database, without sockets.
#pragma once

#include "server/api/routes.h"
#include "tests/support/files.h"

namespace skewscope::test {

class ServedRuns {
 public:
  ServedRuns() { add_spark_routes(runs_); }

  // Gives the path under which the run is served.
  std::string store(const Application& app) {
    library_.store(app);
    return "/api/v1/applications/" + app.id;
  }

  Response get(const std::string& target) const {
    try {
      return router_.begin(Request::parse("GET", target)).respond();
    } catch (const Error& error) {
      return error_response(error);
    }
  }

 private:
  ScratchFolder folder_;
  Database database_{folder_.path() / "runs.db"};
  // A cache of no size, so that every reply comes from what was stored.
  RunLibrary library_{database_, {}, {}, 0};
  Router router_;
  RunRoutes runs_{router_, library_};
};

}  // namespace skewscope::test
