// Tells a metric that was zero from one that the engine does not measure.
#pragma once

#include "analyzer/model/application.h"

namespace skewscope {

// `logged` holds the metrics that at least one task had a usable value for.
MetricSet unreported_metrics(const Application& app, MetricSet logged);

}  // namespace skewscope
