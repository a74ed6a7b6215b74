// Tells one build's analysis from another's, so that nobody has to remember to raise a number.
#pragma once

#include <string_view>

namespace skewscope {

// A hash of the sources that stored findings, outlines and totals come from. The build writes it.
std::string_view analysis_revision();

}  // namespace skewscope
