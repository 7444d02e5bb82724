// Reconstructs a parallel-beam scan from file to file. The centre is found by itself.
#include <raymill/engine.hpp>
#include <raymill/error.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw raymill::InputError("usage: parallel SCAN OUTPUT");
  raymill::ReconJob job;
  job.scan.input = argv[1];
  job.output = argv[2];

  raymill::Control control;
  control.on_warning = [](std::string_view warning) { std::cerr << warning << '\n'; };

  const raymill::Engine engine;
  std::cout << summary(engine.reconstruct(job, control)) << '\n';
} catch (const raymill::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
