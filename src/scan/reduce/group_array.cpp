#include "scan/reduce/group_array.h"

#include <sys/mman.h>

#include <new>

namespace beacon {

void Unmap::operator()(void* pages) const { munmap(pages, bytes); }

std::unique_ptr<void, Unmap> MapZeroedPages(size_t bytes) {
  if (bytes == 0) return nullptr;
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  madvise(pages, bytes, MADV_HUGEPAGE);
#endif
  return {pages, Unmap{bytes}};
}

}  // namespace beacon
