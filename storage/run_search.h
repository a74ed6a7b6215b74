// Finds runs by what their row in the list shows.
#pragma once

#include "storage/listing.h"

namespace skewscope {

// Narrows conditions on the table of runs. Gives the number of runs that match the text, where the index tells it.
std::optional<std::int64_t> add_search(Connection& db, Conditions& where, std::string_view typed);

}  // namespace skewscope
