#include "streams.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace stand_in {
namespace {

void merge(Clock& into, const Clock& other) {
  for (const auto& [stream, count] : other) into[stream] = std::max(into[stream], count);
}

}  // namespace

Streams::Streams() {
  for (int device = 0; device < kDevices; ++device) create(device, true);
}

CUstream Streams::create(int device, bool is_blocking) {
  CUstream_st& stream = streams_.emplace_back();
  stream.device = device;
  stream.is_blocking = is_blocking;
  return &stream;
}

CUstream Streams::find(CUstream handle, int device) {
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return &streams_[device];
  const bool is_known = std::ranges::any_of(
      streams_, [&](const CUstream_st& one) { return &one == handle && !one.is_destroyed; });
  require(is_known, CUDA_ERROR_INVALID_HANDLE, "the stream is destroyed or unknown");
  require(handle->device == device, CUDA_ERROR_INVALID_HANDLE, "the stream is another context's");
  return handle;
}

std::pair<const char* const, Streams::Buffer>& Streams::buffer_at(const void* address) {
  const auto* byte = static_cast<const char*>(address);
  auto found = buffers_.upper_bound(byte);
  const bool has_earlier = found != buffers_.begin();
  if (has_earlier) --found;
  const bool is_live = has_earlier && byte < found->first + found->second.bytes;
  require(is_live, CUDA_ERROR_ILLEGAL_ADDRESS, "a buffer is used after its free, or never existed");
  return *found;
}

void Streams::require_room(const void* address, std::size_t bytes) {
  const auto& [start, buffer] = buffer_at(address);
  require(static_cast<const char*>(address) + bytes <= start + buffer.bytes,
          CUDA_ERROR_INVALID_VALUE, "a copy passes the end of its buffer");
}

void Streams::enqueue(CUstream stream, const Work& work) {
  if (stream->capture) return stream->capture->push_back(work);
  CUstream legacy = &streams_[stream->device];
  for (const CUstream_st& other : streams_) {
    const bool are_tied =
        (stream == legacy && other.is_blocking && other.device == stream->device) ||
        (stream->is_blocking && &other == legacy);
    require(!are_tied || !other.capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
            "the legacy stream is used during a capture");
    if (are_tied) merge(stream->clock, other.clock);
  }
  merge(stream->clock, waited_for_);
  for (const void* address : work.addresses) {
    const Buffer& buffer = buffer_at(address).second;
    require(buffer.device == stream->device, CUDA_ERROR_ILLEGAL_ADDRESS,
            "a buffer is another device's");
    for (const auto& [user, count] : buffer.last_use)
      require(stream->clock[user] >= count, CUDA_ERROR_ILLEGAL_ADDRESS,
              "a buffer is used from an unordered stream");
  }
  stream->waiting.emplace_back(stream->clock, work.run);
  const std::size_t count = ++stream->clock[stream];
  for (const void* address : work.addresses) buffer_at(address).second.last_use = {{stream, count}};
}

void Streams::order_after(CUstream stream, const Clock& clock) {
  merge(stream->clock, clock);
  enqueue(stream, {{}, [] {}});
}

void Streams::run_until(const Clock& clock) {
  for (const auto& [stream, count] : clock) {
    while (stream->ended < count) {
      run_until(stream->waiting.front().first);
      const std::function<void()> run = std::move(stream->waiting.front().second);
      stream->waiting.pop_front();
      ++stream->ended;
      try {
        run();
      } catch (const Fault&) {
        // A stream runs nothing after a fault, so a caller may free what that would have written.
        for (auto& later : stream->waiting) later.second = [] {};
        throw;
      }
    }
  }
}

void Streams::wait(CUstream stream) {
  require(!stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a wait during a capture");
  run_until(stream->clock);
  merge(waited_for_, stream->clock);
}

void Streams::wait_for_device(int device) {
  for (CUstream_st& stream : streams_) {
    if (stream.device == device) wait(&stream);
  }
}

bool Streams::is_capturing() const {
  return std::ranges::any_of(streams_, [](const auto& one) { return one.capture.has_value(); });
}

/// A buffer ends just before a page that cannot be read, and starts out as garbage.
void* Streams::allocate(CUstream stream, std::size_t bytes) {
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kDeviceBytes = std::size_t{16} << 30;
  constexpr std::size_t kMostFilled = std::size_t{1} << 20;
  require(!stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
          "an allocation during a capture");
  if (bytes > kDeviceBytes) return nullptr;
  const std::size_t size = (bytes + kPage - 1) / kPage * kPage;
  void* pages = mmap(nullptr, size + kPage, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  char* end = static_cast<char*>(pages) + size;
  mprotect(end, kPage, PROT_NONE);
  char* start = end - (bytes + 15) / 16 * 16;
  buffers_[start] = {
      bytes, stream->device, {}, {pages, [size](void* all) { munmap(all, size + kPage); }}};
  enqueue(stream, {{start}, [=] { std::memset(start, 0xA5, std::min(bytes, kMostFilled)); }});
  return start;
}

void Streams::free(CUstream stream, void* address) {
  require(!is_capturing(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a free during a capture");
  const auto& [start, buffer] = buffer_at(address);
  require(start == address, CUDA_ERROR_INVALID_VALUE, "a free of the middle of a buffer");
  enqueue(stream, {{address}, [pages = buffer.pages] {}});
  buffers_.erase(static_cast<const char*>(address));
}

}  // namespace stand_in
