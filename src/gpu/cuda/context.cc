// The state that all of argpeak's queues on one CUDA device share: the context, the loaded kernels,
// the memory pool, and the buffers that are waiting to be freed. A buffer is dropped when its last
// user lets go, and is freed later on the stream of its owner, the queue that allocated it.
// context.h explains why.
#include "gpu/cuda/context.h"

#include <array>
#include <memory>
#include <utility>

#include "kernel_binaries.h"

namespace argpeak::gpu::cuda {

const Api& api() {
  static const Api functions;
  functions.file.require_own_process();
  return functions;
}

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  if (api().cuGetErrorString(status, &reason) != CUDA_SUCCESS) reason = "an unknown error";
  if (status == CUDA_ERROR_OUT_OF_MEMORY)
    core::fail<DeviceMemoryError>("CUDA ran out of memory while ", action);
  core::fail<DeviceError>("CUDA failed with status ", static_cast<int>(status), " (", reason,
                          ") while ", action);
}

Context& Context::of(int index) {
  static auto& all = *new std::map<int, std::unique_ptr<Context>>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  auto& context = all[index];
  if (context == nullptr) context.reset(new Context(index));
  return *context;
}

Context::Context(int index) : index_(index) {
  int version = 0;
  check(api().cuDriverGetVersion(&version), "asking for its version");
  if (version / 1000 < CUDA_VERSION / 1000) {
    core::fail<DeviceError>("the driver is for CUDA ", version / 1000,
                            ", and argpeak was built with ", CUDA_VERSION / 1000);
  }
  check(api().cuDeviceGet(&device_, index), "finding a device");
  const auto attribute = [&](CUdevice_attribute name) {
    int value = 0;
    check(api().cuDeviceGetAttribute(&value, name, device_), "asking for an attribute");
    return value;
  };
  const int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (capability < 75) throw DeviceError("it needs compute capability 7.5");
  has_pools_ = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
  std::array<char, 256> name{};
  check(api().cuDeviceGetName(name.data(), name.size() - 1, device_), "asking for a name");
  name_ = name.data();
  limits_ = {.group_size = kMostItems,
             .most_groups = attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
             .busy_items = std::int64_t{attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)} *
                           attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
             .runs_items_in_turn = false,
             .has_float64 = true};
}

CUcontext Context::retained() {
  const std::lock_guard lock(mutex_);
  if (context_ == nullptr) {
    CUcontext context = nullptr;
    check(api().cuDevicePrimaryCtxRetain(&context, device_), "retaining the primary context");
    context_ = context;
  }
  return context_;
}

void Context::note_lent(void* buffer) {
  const std::lock_guard lock(mutex_);
  lent_.insert(buffer);
}

void Context::drop(void* buffer, std::int64_t bytes, Owner owner) noexcept {
  const std::lock_guard lock(mutex_);
  dropped_.push_back({buffer, bytes, lent_.erase(buffer) != 0 ? nullptr : owner});
}

void Context::disown(Owner owner) noexcept {
  const std::lock_guard lock(mutex_);
  for (Dropped& dropped : dropped_) {
    if (dropped.owner == owner) dropped.owner = nullptr;
  }
  move_tables(owner, tables_without_owner_);
}

// The status of cuMemFreeAsync is ignored, here and in free_all_dropped(). An error from it would
// stem from earlier work on the device, and the next CUDA call that is checked reports that too.
void Context::free_dropped(Owner owner, CUstream stream) {
  const std::lock_guard lock(mutex_);
  std::erase_if(dropped_, [&](const Dropped& dropped) {
    if (dropped.owner != owner) return false;
    api().cuMemFreeAsync(reinterpret_cast<CUdeviceptr>(dropped.buffer), stream);
    return true;
  });
}

void Context::free_all_dropped() {
  const std::lock_guard lock(mutex_);
  check(api().cuCtxSynchronize(), "waiting to free memory");
  tables_.clear();
  tables_without_owner_.clear();
  table_bytes_ = 0;
  for (const Dropped& dropped : std::exchange(dropped_, {}))
    api().cuMemFreeAsync(reinterpret_cast<CUdeviceptr>(dropped.buffer), CU_STREAM_LEGACY);
}

std::int64_t Context::bytes_without_owner() {
  const std::lock_guard lock(mutex_);
  std::int64_t bytes = 0;
  for (const Dropped& dropped : dropped_) bytes += dropped.owner == nullptr ? dropped.bytes : 0;
  return bytes;
}

void Context::send_table(const std::vector<std::int64_t>& integers, CUdeviceptr to, Owner owner,
                         CUstream stream) {
  std::list<Table> sent{{integers, owner}};
  const std::int64_t bytes = std::ssize(integers) * 8;
  check(api().cuMemcpyHtoDAsync(to, sent.front().integers.data(), bytes, stream),
        "copying to the device");
  const std::lock_guard lock(mutex_);
  tables_.splice(tables_.end(), sent);
  table_bytes_ += bytes;
}

void Context::move_tables(Owner owner, std::list<Table>& to) noexcept {
  for (auto next = tables_.begin(); next != tables_.end();) {
    const auto table = next++;
    if (table->owner == owner) to.splice(to.end(), tables_, table);
  }
}

std::list<Context::Table> Context::take_tables(Owner owner) {
  const std::lock_guard lock(mutex_);
  std::list<Table> taken;
  move_tables(owner, taken);
  for (const Table& table : taken) table_bytes_ -= std::ssize(table.integers) * 8;
  return taken;
}

std::int64_t Context::bytes_of_tables() {
  const std::lock_guard lock(mutex_);
  return table_bytes_;
}

Context::Current::Current(Context& context) : api_(api()) {
  check(api_.cuCtxPushCurrent(context.retained()), "entering a context");
}

Context::Current::~Current() {
  CUcontext popped = nullptr;
  // The status is ignored: this only undoes the constructor's push, and a destructor cannot throw.
  api_.cuCtxPopCurrent(&popped);
}

CUmemoryPool Context::pool() {
  const std::lock_guard lock(mutex_);
  if (!has_pools_) throw DeviceError("it lacks stream-ordered allocation: pass out=");
  if (pool_ == nullptr) {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = index_;
    CUmemoryPool created = nullptr;
    check(api().cuMemPoolCreate(&created, &properties), "creating a memory pool");
    pool_ = created;
    // By default a pool returns its unused memory to the system whenever a stream is synchronized,
    // and must map memory again for the next allocation. This threshold lets it keep up to 512 MiB.
    cuuint64_t kept_bytes = cuuint64_t{512} << 20;
    check(api().cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes),
          "setting up a memory pool");
  }
  return pool_;
}

CUfunction Context::function(const Kernel& kernel) {
  const Program& program = kernel.program;
  const std::lock_guard lock(mutex_);
  CUfunction& function = functions_[{program.number(), kernel.name}];
  if (function != nullptr) return function;
  CUmodule& module = modules_[program.number()];
  if (module == nullptr) {
    CUmodule loaded = nullptr;
    check(api().cuModuleLoadData(&loaded, program_binary(program.number())), "loading kernels");
    module = loaded;
  }
  const std::string name =
      core::message(kernel.name, "_", program.family, "_", program.width, "_", program.bits);
  CUfunction found = nullptr;
  check(api().cuModuleGetFunction(&found, module, name.c_str()), "finding a kernel");
  function = found;
  return function;
}

}  // namespace argpeak::gpu::cuda
