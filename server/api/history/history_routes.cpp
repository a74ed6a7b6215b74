#include "server/api/routes.h"

namespace skewscope {

void add_history_routes(RunRoutes& /*runs*/) {}

}  // namespace skewscope
