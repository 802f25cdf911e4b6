// The CUDA back end. Each Cuda object (a queue) allocates memory and launches kernels on one
// stream. Memory comes from a pool, and allocations and frees take effect in the stream's order.
//
// A buffer whose last user lets go is only recorded as dropped, because freeing it at that moment
// could break a CUDA graph that is being captured. Its owner, the queue that allocated it, frees it
// at a later allocation or wait. A buffer that was lent to another stream has no owner, and can be
// freed only after a wait for the whole device.
#include "gpu/cuda/cuda.h"

#include "gpu/cuda/context.h"

namespace argpeak::gpu::cuda {
namespace {

CUdeviceptr address_of(const DeviceMemory& memory) {
  return reinterpret_cast<CUdeviceptr>(memory.buffer) + static_cast<CUdeviceptr>(memory.offset);
}

class Cuda final : public Launcher, public std::enable_shared_from_this<Cuda> {
 public:
  Cuda(CUstream stream, int index)
      : stream_(stream != nullptr ? stream : CU_STREAM_LEGACY),
        index_(index),
        context_(Context::of(index)),
        owner_(stream_ == CU_STREAM_LEGACY ? Context::Owner{stream_} : this) {}
  ~Cuda() override { context_.disown(this); }
  Cuda(const Cuda&) = delete;
  Cuda& operator=(const Cuda&) = delete;

  Device device() const override { return {Backend::cuda, index_}; }
  std::string description() const override { return context_.name(); }
  void* handle() const override { return stream_; }

  void wait() override {
    const Context::Current current(context_);
    synchronize();
    // Freeing the buffers that have no owner means waiting for the whole device. That is done here
    // only for the default stream. A caller who waits for a stream of their own must not be held up
    // by the work on other streams.
    if (stream_ == CU_STREAM_LEGACY && context_.bytes_without_owner() > 0)
      context_.free_all_dropped();
  }

  void lend(void* buffer, void* handle) override {
    if (handle == stream_) return;
    context_.note_lent(buffer);
    const Context::Current current(context_);
    CUevent event = nullptr;
    check(api().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "creating an event");
    CUresult status = api().cuEventRecord(event, stream_);
    if (status == CUDA_SUCCESS)
      status = api().cuStreamWaitEvent(static_cast<CUstream>(handle), event, 0);
    // The event can be destroyed now, because the driver keeps it until the wait is over.
    check(api().cuEventDestroy(event), "destroying an event");
    check(status, "ordering two streams");
  }

  std::shared_ptr<void> allocate(std::int64_t bytes) override {
    const Context::Current current(context_);
    if (!is_capturing()) {
      context_.free_dropped(owner_, stream_);
      if (context_.bytes_without_owner() > kMostBytesWithoutOwner) context_.free_all_dropped();
    }
    bytes = std::max<std::int64_t>(bytes, 1);
    CUdeviceptr address = 0;
    CUresult status = api().cuMemAllocFromPoolAsync(&address, bytes, context_.pool(), stream_);
    if (status == CUDA_ERROR_OUT_OF_MEMORY) {
      context_.free_all_dropped();
      status = api().cuMemAllocFromPoolAsync(&address, bytes, context_.pool(), stream_);
    }
    check(status, "allocating a tensor");
    // The deleter holds a shared_ptr to this queue, because the buffer's owner is recorded as the
    // queue's address. If the queue were destroyed first, a new queue on another stream could get
    // the same address, and would free the buffer while this stream still uses it.
    return {reinterpret_cast<void*>(address),  // NOLINT(performance-no-int-to-ptr)
            [queue = shared_from_this(), bytes](void* buffer) {
              queue->context_.drop(buffer, bytes, queue->owner_);
            }};
  }

  /// Checks nothing. A CUDA buffer is a bare pointer whose allocation's size is not known here, so
  /// the caller is trusted to stay within it, as with a pointer to host memory.
  void check_range(const DeviceMemory& /*memory*/, std::int64_t /*begin*/,
                   std::int64_t /*end*/) override {}

  void upload(const void* from, const DeviceMemory& to, std::int64_t bytes) override {
    const Context::Current current(context_);
    check(api().cuMemcpyHtoDAsync(address_of(to), from, bytes, stream_), "copying to the device");
    synchronize();
  }

  void download(const DeviceMemory& from, void* to, std::int64_t bytes) override {
    const Context::Current current(context_);
    check(api().cuMemcpyDtoHAsync(to, address_of(from), bytes, stream_), "copying from the device");
    synchronize();
  }

  Limits own_limits() const override { return context_.limits(); }

  std::int64_t alignment(void* buffer, std::int64_t offset) override {
    return alignment_of(reinterpret_cast<std::intptr_t>(buffer) + offset);
  }

  void borrow_scratch(void* buffer) override { lent_scratch_ = buffer; }

  /// Returns the scratch memory that the caller lent, if it is large enough, or else allocates
  /// some. Returns null instead of allocating while a CUDA graph is being captured. The graph would
  /// use the memory at every replay, and there is no way to learn when the last replay is over.
  std::shared_ptr<void> scratch(std::int64_t bytes) override {
    if (lent_scratch_ != nullptr && bytes <= kScratchBytes)
      return {std::shared_ptr<void>(), lent_scratch_};
    const Context::Current current(context_);
    return !is_capturing() && context_.has_pools() ? for_one_call(bytes) : nullptr;
  }

  std::shared_ptr<void> buffer_with(const std::vector<std::int64_t>& integers) override {
    const Context::Current current(context_);
    if (is_capturing())
      throw DeviceError(
          "Offsets and argmax_resized send a table at each call, so a CUDA graph cannot capture "
          "them");
    const std::int64_t bytes = std::ssize(integers) * 8;
    std::shared_ptr<void> buffer = for_one_call(bytes);
    if (context_.bytes_of_tables() > kMostBytesWithoutOwner) context_.free_all_dropped();
    context_.send_table(integers, address_of({{}, buffer.get()}), owner_, stream_);
    return buffer;
  }

 private:
  /// Dropped buffers without an owner are left until they add up to this size, because freeing them
  /// takes a wait for the whole device. The host's copies of uploaded tables have the same limit.
  static constexpr std::int64_t kMostBytesWithoutOwner = std::int64_t{32} << 20;

  bool is_capturing() const {
    CUstreamCaptureStatus capture{};
    check(api().cuStreamIsCapturing(stream_, &capture), "asking about a stream");
    return capture != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  /// Allocates a temporary buffer, which must be released before the current operation returns. The
  /// stream is then known to exist and not to be capturing a graph, so the deleter enqueues the
  /// free at once instead of leaving it for later.
  std::shared_ptr<void> for_one_call(std::int64_t bytes) {
    std::shared_ptr<void> buffer = allocate(bytes);
    void* address = buffer.get();
    return {
        address, [this, kept = std::move(buffer)](void*) mutable {
          kept.reset();
          try {
            const Context::Current current(context_);
            context_.free_dropped(owner_, stream_);
          } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a later call frees it.
          }
        }};
  }

  void synchronize() {
    // `sent` holds the host's copies of the tables (see buffer_with()) that were enqueued so far,
    // and frees them after the wait. They are taken before the wait, because another thread may
    // enqueue a table meanwhile, whose upload the wait would not cover.
    const auto sent = context_.take_tables(owner_);
    check(api().cuStreamSynchronize(stream_), "waiting for a stream");
    context_.free_dropped(owner_, stream_);
  }

  /// On CUDA no kernel needs smaller groups: a multiprocessor has enough registers for a block of
  /// kMostItems threads, whichever kernel they run.
  int largest_group(const Program& /*program*/) override { return kMostItems; }

  void launch(const Kernel& kernel, std::int64_t groups, int group_size,
              std::span<const std::byte> parameters, const Handles& buffers) override {
    const Context::Current current(context_);
    Handles pointers = buffers;
    std::array<void*, std::tuple_size_v<Handles> + 1> arguments{
        const_cast<std::byte*>(parameters.data())};
    for (std::size_t i = 0; i < pointers.size(); ++i) arguments[i + 1] = &pointers[i];
    check(api().cuLaunchKernel(context_.function(kernel), static_cast<unsigned>(groups), 1, 1,
                               group_size, 1, 1, 0, stream_, arguments.data(), nullptr),
          "launching a kernel");
  }

  CUstream stream_;
  int index_;
  void* lent_scratch_ = nullptr;
  Context& context_;
  /// The owner that is recorded for this queue's buffers. It is normally `this`. For the legacy
  /// default stream, which is never destroyed, it is the stream's handle, so that any queue on that
  /// stream can free the buffers of the others.
  Context::Owner owner_;
};

}  // namespace

int count() {
  const Api& driver = api();
  static const int devices = [&] {
    check(driver.cuInit(0), "starting");
    int found = 0;
    check(driver.cuDeviceGetCount(&found), "counting devices");
    return found;
  }();
  return devices;
}

std::shared_ptr<device::Driver> wrap(CUstream_st* stream, int index) {
  return std::make_shared<Cuda>(stream, index);
}

}  // namespace argpeak::gpu::cuda
