// Prints the detector column of a scan's rotation axis, and its standard error.
#include <raymill/engine.hpp>
#include <raymill/error.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw raymill::InputError("usage: center SCAN");
  raymill::CenterJob job;
  job.recon.scan.input = argv[1];

  const raymill::Engine engine;
  const raymill::CenterEstimate axis = *engine.find_center(job).estimate;
  std::cout << axis.column << " +- " << axis.uncertainty << '\n';
} catch (const raymill::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
