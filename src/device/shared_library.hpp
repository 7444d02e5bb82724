#pragma once

#include <dlfcn.h>

#include <string>

#include "core/fail.hpp"

namespace raymill {

/// A library that the program can start without. It stays loaded, as GPU libraries must.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY)) {
    if (handle_ == nullptr) fail("{}", dlerror());
  }

  template <class Function>
  Function* find(const char* symbol) const {
    void* address = dlsym(handle_, symbol);
    if (address == nullptr) fail("{}", dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_;
};

}  // namespace raymill

/// A member with the name and type of a function that the library's header declares.
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define RM_IMPORT(library, function) decltype(::function)* function = (library).find<decltype(::function)>(#function)
