#include "analyzer/embedded_file.h"
#include "server/api/routes.h"

namespace skewscope {

// The one file built from server/openapi.
std::span<const EmbeddedFile> openapi_files();

void add_openapi_route(Router& router) {
  router.get("/api/v1/openapi.json", [](const Request&) {
    const auto& [name, document] = openapi_files().front();
    return Response{.body = std::string(document)};
  });
}

}  // namespace skewscope
