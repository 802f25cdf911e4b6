// The functions of CUDA's driver API, loaded at run time, and what argpeak keeps for each device:
// its context, its loaded kernels, its memory pool, and the buffers that are waiting to be freed. A
// queue is argpeak's object for one CUDA stream (cuda.cc). A table is an array of integers that the
// host computes for a kernel to read.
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
  /// pool() and function() create or load their result on first use, so the caller must hold a
  /// Current.
  CUmemoryPool pool();
  CUfunction function(const Kernel& kernel);

  /// A buffer's owner identifies the queue that allocated it. Freeing the buffer on that queue's
  /// stream is safe, because the free runs after the work that uses the buffer. The owner becomes
  /// null once the buffer has been lent to another stream, or once the queue is destroyed, since
  /// its stream may be gone too. Such a buffer can be freed only after a wait for the whole device.
  using Owner = const void*;

  void note_lent(void* buffer);
  /// drop() records that a buffer is unused and can be freed later. disown() records that a queue
  /// has been destroyed. Neither calls CUDA, because they run from destructors at any time, and a
  /// free or a wait would invalidate any CUDA graph that is being captured.
  void drop(void* buffer, std::int64_t bytes, Owner owner) noexcept;
  void disown(Owner owner) noexcept;

  /// free_dropped() frees the buffers that drop() recorded for one owner, on that owner's stream.
  /// free_all_dropped() waits for the whole device, and then frees all the recorded buffers. Both
  /// need the context to be current.
  void free_dropped(Owner owner, CUstream stream);
  void free_all_dropped();
  std::int64_t bytes_without_owner();

  /// The host's copy of a table that send_table() is uploading. CUDA may read the source of an
  /// asynchronous copy at any time until the stream reaches the copy. So the integers are kept here
  /// until a wait for the owner's stream, or for the whole device, has ended.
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

  /// Returns the CUDA context, and creates it on first use. A context takes hundreds of megabytes,
  /// so code that only lists or describes devices must not call this.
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
  /// The tables that CUDA may still be reading. When a queue is destroyed, disown() moves its
  /// tables to `tables_without_owner_`, where they stay until the next wait for the whole device.
  std::list<Table> tables_;
  std::list<Table> tables_without_owner_;
  std::int64_t table_bytes_ = 0;
};

}  // namespace argpeak::gpu::cuda
