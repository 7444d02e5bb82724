// The commands and their 60 libraries take longer to load than a daemon takes over a small job. So they are a module,
// which is loaded only if no daemon takes the command line as it stands.
#include <dlfcn.h>

#include "../server/shortcut.hpp"
#include "process.hpp"
#include "program.hpp"
#include "raymill/error.hpp"

int main(int argc, char** argv) {
  using namespace raymill;
  const std::span<const char* const> arguments(argv, argc);
  const std::stop_token stop = cli::set_up_process();
  std::optional<int> served;
  const int status = cli::exit_status_of([&] {
    served = server::hand_over_unparsed(arguments, stop);
    if (served) return;
    // It lies beside the library, on this program's search path. Plugins may need the libraries' symbols to be global.
    void* module = dlopen("raymill-commands.so", RTLD_LAZY | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, "raymill_program") : nullptr;
    if (entry == nullptr) throw Error(std::string("cannot load its commands: ") + dlerror());
    reinterpret_cast<decltype(&raymill_program)>(entry)(arguments, stop);
  });
  return served.value_or(status);
}
