// Prints how far each frame has moved against the first, as dy and dx.
// `raymill simulate frames -o frames.npy` makes such a series.
#include <raymill/error.hpp>
#include <raymill/registration.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw raymill::InputError("usage: register FRAMES");
  raymill::RegisterJob job;
  job.input.path = argv[1];
  job.base_frame = 0;

  const raymill::Engine engine;
  const raymill::RegisterReport report = register_frames(engine, job);
  for (const raymill::FrameShift& shift : report.shifts) std::cout << shift.dy << ' ' << shift.dx << '\n';
} catch (const raymill::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
