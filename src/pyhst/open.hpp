// Opens a job's input, which may be a PyHST parameter file and so settle more of the job.
#pragma once

#include <map>
#include <string>

#include "io/scan.hpp"

namespace raymill {

struct OpenJob {
  ReconJob job;
  Scan scan;
  std::map<std::string, std::string> credits;  ///< The key of the file that set each flag.

  /// Names those keys as the origins of facts.
  void credit(std::vector<Fact>& facts) const;
};

/// Features that a PyHST file asks for and raymill lacks are in `Scan::missing`.
OpenJob open_job(const ReconJob& job);

}  // namespace raymill
