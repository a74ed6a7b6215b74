// Which memory setting to change, and to what.
#pragma once

#include "analyzer/diagnosis/measure/error_text.h"
#include "analyzer/diagnosis/measure/memory_layout.h"

namespace skewscope {

// Empty where no setting helps, as when the machine type decides.
Settings settings_against(Shortage shortage, const SparkSettings& settings);
Settings settings_against_gc(const SparkSettings& settings);
Settings settings_for_results(double result_bytes, const SparkSettings& settings);
Settings settings_for_larger_driver(const SparkSettings& settings);
Settings settings_for_peak(double peak_bytes, bool of_driver);

}  // namespace skewscope
