// What `raymill info` says of a scan.
#pragma once

#include "io/read/found_scan.hpp"

namespace raymill {

std::string word_for(Values values);
std::vector<Fact> facts_of(const FoundScan& found);

}  // namespace raymill
