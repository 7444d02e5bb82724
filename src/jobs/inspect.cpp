#include "pyhst/open.hpp"

namespace raymill {

ScanInfo inspect(const ScanOptions& options) {
  const Scan scan = open_job({.scan = options}).scan;
  ScanInfo info{scan.projections->shape(), scan.projections->type(), scan.facts, scan.warnings};
  for (const std::string& missing : missing_from(scan)) info.warnings.push_back(missing);
  return info;
}

}  // namespace raymill
