#include <dlfcn.h>

#include "raymill/error.hpp"
#include "viewer/viewer.hpp"

namespace raymill::viewer {

void serve(const Engine& engine, const ViewJob& job, const std::stop_token& stop, const Announce& announce) {
  // It lies beside the library, on the program's search path. It stays loaded, since its exceptions outlive this call.
  void* module = dlopen("raymill-viewer.so", RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "raymill_viewer_serve") : nullptr;
  if (entry == nullptr) throw Error(std::string("cannot load the viewer: ") + dlerror());
  reinterpret_cast<decltype(&raymill_viewer_serve)>(entry)(engine, job, stop, announce);
}

}  // namespace raymill::viewer
