#include "server/api/routes.h"

namespace skewscope {

void add_web_routes(Router& /*router*/, RunRoutes& /*runs*/) {}

}  // namespace skewscope
