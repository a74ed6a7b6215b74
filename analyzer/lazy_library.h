// A shared library that is loaded at its first use. Linked, libcurl and libarchive would bring 35 more with them, and
// loading those takes longer than analysing a small log.
#pragma once

#include <dlfcn.h>

#include <string>

#include "analyzer/error.h"

namespace skewscope {

// Derive from it, and list the functions with SKEWSCOPE_LAZY_FUNCTION. The library stays loaded.
class LazyLibrary {
 protected:
  explicit LazyLibrary(const char* file) : handle_(checked(::dlopen(file, RTLD_LAZY))) {}

  void* find(const char* name) const { return checked(::dlsym(handle_, name)); }

 private:
  static void* checked(void* found) {
    if (found != nullptr) return found;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this text for each thread
    throw Error(ErrorKind::unreadable, std::string("needs a library that cannot be loaded: ") + ::dlerror(),
                "Install its package");
  }

  void* handle_;
};

}  // namespace skewscope

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage, bugprone-macro-parentheses): only a macro can spell out a name
#define SKEWSCOPE_LAZY_FUNCTION(name) decltype(&::name) name = reinterpret_cast<decltype(&::name)>(find(#name))
