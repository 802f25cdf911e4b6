#include "support/pages.h"

#include <new>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace argpeak::test {

#ifdef _WIN32

std::int64_t page_size() { return 4096; }

std::shared_ptr<std::byte> guarded_pages(std::int64_t bytes) {
  void* start = VirtualAlloc(nullptr, bytes + 2 * page_size(), MEM_RESERVE, PAGE_NOACCESS);
  if (start == nullptr) throw std::bad_alloc();
  std::byte* usable = static_cast<std::byte*>(start) + page_size();
  VirtualAlloc(usable, bytes, MEM_COMMIT, PAGE_READWRITE);
  return {usable, [start](std::byte*) { VirtualFree(start, 0, MEM_RELEASE); }};
}

#else

std::int64_t page_size() { return sysconf(_SC_PAGESIZE); }

std::shared_ptr<std::byte> guarded_pages(std::int64_t bytes) {
  const std::int64_t total = bytes + 2 * page_size();
  void* start = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  std::byte* usable = static_cast<std::byte*>(start) + page_size();
  mprotect(usable, bytes, PROT_READ | PROT_WRITE);
  if (bytes > INT32_MAX) madvise(usable, bytes, MADV_HUGEPAGE);
  return {usable, [=](std::byte*) { munmap(start, total); }};
}

#endif

}  // namespace argpeak::test
