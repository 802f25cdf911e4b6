// CUDA's driver API, and what argpeak keeps for each device: its context, modules and memory pool.
#pragma once

#include <cuda.h>

#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "device/library.h"
#include "gpu/launcher.h"

namespace argpeak::gpu::cuda {

struct Api {
  device::Library file{system::DriverLibrary::cuda};
  ARGPEAK_IMPORT(cuCtxPopCurrent);
  ARGPEAK_IMPORT(cuCtxPushCurrent);
  ARGPEAK_IMPORT(cuCtxSynchronize);
  ARGPEAK_IMPORT(cuDeviceGet);
  ARGPEAK_IMPORT(cuDeviceGetAttribute);
  ARGPEAK_IMPORT(cuDeviceGetCount);
  ARGPEAK_IMPORT(cuDeviceGetName);
  ARGPEAK_IMPORT(cuDevicePrimaryCtxRetain);
  ARGPEAK_IMPORT(cuDriverGetVersion);
  ARGPEAK_IMPORT(cuEventCreate);
  ARGPEAK_IMPORT(cuEventDestroy);
  ARGPEAK_IMPORT(cuEventRecord);
  ARGPEAK_IMPORT(cuGetErrorString);
  ARGPEAK_IMPORT(cuInit);
  ARGPEAK_IMPORT(cuLaunchKernel);
  ARGPEAK_IMPORT(cuMemAllocFromPoolAsync);
  ARGPEAK_IMPORT(cuMemFreeAsync);
  ARGPEAK_IMPORT(cuMemPoolCreate);
  ARGPEAK_IMPORT(cuMemPoolSetAttribute);
  ARGPEAK_IMPORT(cuMemcpyDtoHAsync);
  ARGPEAK_IMPORT(cuMemcpyHtoDAsync);
  ARGPEAK_IMPORT(cuModuleGetFunction);
  ARGPEAK_IMPORT(cuModuleLoadData);
  ARGPEAK_IMPORT(cuStreamIsCapturing);
  ARGPEAK_IMPORT(cuStreamSynchronize);
  ARGPEAK_IMPORT(cuStreamWaitEvent);
};

const Api& api();
void check(CUresult status, const char* action);

/// A device's primary context. CUDA's runtime API uses the same one, so memory can be shared with
/// PyTorch, CuPy and JAX.
class Context {
 public:
  /// Returns the object for a device. It is made on first use, and kept until the process ends.
  static Context& of(int index);

  /// Makes the context current on this thread, for as long as this object lives.
  class Current {
   public:
    explicit Current(Context& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Api& api_;
  };

  const std::string& name() const { return name_; }
  const Limits& limits() const { return limits_; }
  bool has_pools() const { return has_pools_; }
  /// These need the context to be current.
  CUmemoryPool pool();
  CUfunction function(const Kernel& kernel);

  /// Names the queue on whose stream a buffer can safely be freed. A buffer has no owner once
  /// another stream has used it, or once its queue has been destroyed, as the stream may have been
  /// too. Freeing it then takes a wait for the whole device.
  using Owner = const void*;

  void note_lent(void* buffer);
  /// drop() notes that a buffer is to be freed later, and disown() that a queue is gone. Neither
  /// calls the driver, because a free or a wait would invalidate any graph capture that is in
  /// progress.
  void drop(void* buffer, std::int64_t bytes, Owner owner) noexcept;
  void disown(Owner owner) noexcept;

  /// These free the dropped buffers of one owner, or of all. The second waits for the whole device.
  /// Both need the context to be current.
  void free_dropped(Owner owner, CUstream stream);
  void free_all_dropped();
  std::int64_t bytes_without_owner();

  /// The driver may read the source of an asynchronous copy at any time until the stream reaches
  /// it. So a table is sent from a copy on the host, which is kept until its owner or the whole
  /// device has been waited for.
  struct Table {
    std::vector<std::int64_t> integers;
    Owner owner;
  };

  void send_table(const std::vector<std::int64_t>& integers, CUdeviceptr to, Owner owner,
                  CUstream stream);
  std::list<Table> take_tables(Owner owner);
  std::int64_t bytes_of_tables();

 private:
  struct Dropped {
    void* buffer;
    std::int64_t bytes;
    Owner owner;
  };

  explicit Context(int index);

  /// Moves an owner's tables to another list. The caller holds the mutex.
  void move_tables(Owner owner, std::list<Table>& to) noexcept;

  /// Returns the context, and creates it on first use. A context takes hundreds of megabytes, so
  /// merely listing a device must not call this.
  CUcontext retained();

  int index_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  std::string name_;
  Limits limits_{};
  std::mutex mutex_;
  CUmemoryPool pool_ = nullptr;
  bool has_pools_ = false;
  std::map<int, CUmodule> modules_;
  std::map<std::pair<int, std::string_view>, CUfunction> functions_;
  std::set<void*> lent_;
  std::vector<Dropped> dropped_;
  /// Tables move to the second list when their owner is gone.
  std::list<Table> tables_;
  std::list<Table> tables_without_owner_;
  std::int64_t table_bytes_ = 0;
};

}  // namespace argpeak::gpu::cuda
