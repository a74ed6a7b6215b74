// Debian's mimalloc is built as C, so its own operator new aborts when memory runs out. These throw, so that a log
// which needs too much fails alone.
#ifdef SKEWSCOPE_MIMALLOC
#include <mimalloc.h>

#include <new>

void* operator new(std::size_t bytes) {
  void* const memory = mi_malloc(bytes);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new[](std::size_t bytes) { return operator new(bytes); }
void operator delete(void* memory) noexcept { mi_free(memory); }
void operator delete[](void* memory) noexcept { mi_free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { mi_free(memory); }
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept { mi_free(memory); }
#endif
