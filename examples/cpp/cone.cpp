// Reconstructs a cone-beam scan with an RTK geometry onto 64 x 64 x 64 voxels of 2 mm.
// `raymill simulate cone -o scan.mha` makes such a scan, and scan.xml.
#include <raymill/engine.hpp>
#include <raymill/error.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) throw raymill::InputError("usage: cone PROJECTIONS GEOMETRY OUTPUT");
  raymill::ReconJob job;
  job.scan.input = argv[1];
  job.scan.geometry = argv[2];
  job.output = argv[3];
  job.cone.grid.size = {64, 64, 64};
  job.cone.grid.spacing = {2, 2, 2};

  const raymill::Engine engine;
  std::cout << summary(engine.reconstruct(job)) << '\n';
} catch (const raymill::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
