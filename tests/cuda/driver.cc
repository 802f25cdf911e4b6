// The functions of the driver API that argpeak and its tests call.
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>

#include "stand_in.h"
#include "streams.h"

// NOLINTBEGIN(readability-identifier-naming): cuda.h names them.
struct CUctx_st {
  int device;
  bool is_retained = false;
};
struct CUmod_st {
  int device;
};
struct CUmemPoolHandle_st {
  int device;
};
struct CUfunc_st {
  int device;
  void* kernel;
  const stand_in::Program* program;
};
// NOLINTEND(readability-identifier-naming)

namespace stand_in {
namespace {

struct Model {
  int capability;
  int multiprocessors;
  int threads_each;
};

constexpr std::array<Model, kDevices> kModels{{{90, 132, 2048}, {75, 40, 1024}}};

struct Driver {
  std::mutex mutex;
  bool is_started = false;
  std::array<CUctx_st, kDevices> contexts{{{0}, {1}}};
  Streams streams;
  std::deque<CUmod_st> modules;
  std::deque<CUfunc_st> functions;
  std::deque<CUmemPoolHandle_st> pools;
  int live_handles = 0;
  int calls_until_failure = 0;
  std::string faults;
  std::string taken_faults;
};

// Never destroyed: libraries free their buffers while the process exits.
Driver& driver = *new Driver;
const pid_t first_process = getpid();
thread_local std::array<CUcontext, 16> context_stack;
thread_local std::size_t context_count = 0;

int current_device() {
  require(context_count > 0, CUDA_ERROR_INVALID_CONTEXT, "no context is current");
  return context_stack[context_count - 1]->device;
}

CUstream stream_of(CUstream handle) { return driver.streams.find(handle, current_device()); }

const Model& model_of(int device) {
  require(device >= 0 && device < kDevices, CUDA_ERROR_INVALID_DEVICE, "there is no such device");
  return kModels[device];
}

void* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// A wait or a release that fails has still happened: its error is from earlier work.
enum class OnFailure : std::uint8_t { does_nothing, still_acts };

template <typename Body>
CUresult call(const Body& body, OnFailure on_failure = OnFailure::does_nothing) {
  const std::lock_guard lock(driver.mutex);
  const bool fails = driver.calls_until_failure == 1;
  if (driver.calls_until_failure > 0) --driver.calls_until_failure;
  try {
    require(driver.is_started, CUDA_ERROR_NOT_INITIALIZED, "cuInit was not called");
    if (!fails || on_failure == OnFailure::still_acts) body();
  } catch (const Fault& fault) {
    driver.faults.append(fault.what()).append("\n");
    return static_cast<CUresult>(fault.status);
  }
  return fails ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

template <typename Handle>
CUresult create(Handle** handle, const Handle& contents) {
  return call([&] {
    current_device();
    *handle = new Handle(contents);
    ++driver.live_handles;
  });
}

template <typename Handle>
CUresult destroy(Handle* handle) {
  return call([&] { delete handle, --driver.live_handles; }, OnFailure::still_acts);
}

CUresult copy(const void* on_device, std::size_t bytes, CUstream stream,
              const std::function<void()>& work) {
  return call([&] {
    CUstream own = stream_of(stream);
    driver.streams.require_room(on_device, bytes);
    driver.streams.enqueue(own, {{on_device}, work});
  });
}

/// A fat binary is a header and a list of entries, each of PTX or of code for one GPU.
bool has_code_for(const void* image, int capability) {
  const auto field = [&](auto zero, std::size_t offset) {
    std::memcpy(&zero, static_cast<const char*>(image) + offset, sizeof(zero));
    return zero;
  };
  if (field(0U, 0) != 0xBA55ED50) return false;
  const std::size_t start = field(std::uint16_t{}, 6);
  for (std::size_t at = start; at < start + field(0ULL, 8);
       at += field(0U, at + 4) + field(0ULL, at + 8)) {
    const bool is_ptx = field(std::uint16_t{}, at) == 1;
    const int built_for = field(0, at + 28);
    if (built_for <= capability && (is_ptx || built_for / 10 == capability / 10)) return true;
  }
  return false;
}

[[gnu::destructor]] void fail_if_anything_is_left() {
  const int live = driver.live_handles + driver.streams.live_buffers();
  const bool has_leaked = live != 0 && std::getenv("STAND_IN_ALLOWS_LEAKS") == nullptr;
  if (getpid() != first_process || (driver.faults.empty() && !has_leaked)) return;
  std::fprintf(stderr, "The CUDA stand-in ends with %d leaks and these faults:\n%s", live,
               driver.faults.c_str());
  std::fflush(nullptr);
  _exit(70);
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

const char* stand_in_take_faults() {
  const std::lock_guard lock(driver.mutex);
  driver.taken_faults = std::exchange(driver.faults, "");
  return driver.taken_faults.c_str();
}

int stand_in_live_objects() {
  const std::lock_guard lock(driver.mutex);
  return driver.live_handles + driver.streams.live_buffers();
}

int stand_in_fail_call(int number) {
  const std::lock_guard lock(driver.mutex);
  return std::exchange(driver.calls_until_failure, number);
}

CUresult cuInit(unsigned /*flags*/) {
  driver.is_started = true;
  return call([] {});
}

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "from the stand-in";
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  return call([&] { *version = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = kDevices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call([&] { model_of(*device = ordinal); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return call([&] { std::snprintf(name, length, "Stand-in %d", model_of(device).capability); });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call([&] {
    const Model& model = model_of(device);
    const std::map<CUdevice_attribute, int> known{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model.capability / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model.capability % 10},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, model.threads_each},
        {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, model.multiprocessors}};
    require(known.contains(attribute), CUDA_ERROR_NOT_SUPPORTED, "the attribute is not modelled");
    *value = known.at(attribute);
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call([&] {
    model_of(device);
    *context = &driver.contexts[device];
    (*context)->is_retained = true;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call([&] {
    require(context != nullptr && context->is_retained && context_count < context_stack.size(),
            CUDA_ERROR_INVALID_CONTEXT, "the context is not retained, or pushed without end");
    context_stack[context_count++] = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return call([&] { current_device(), *context = context_stack[--context_count]; },
              OnFailure::still_acts);
}

CUresult cuCtxSynchronize() {
  return call([] { driver.streams.wait_for_device(current_device()); }, OnFailure::still_acts);
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return call([&] {
    *stream = driver.streams.create(current_device(), flags != CU_STREAM_NON_BLOCKING);
    ++driver.live_handles;
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call([&] { stream_of(stream)->is_destroyed = true, --driver.live_handles; },
              OnFailure::still_acts);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call([&] { driver.streams.wait(stream_of(stream)); }, OnFailure::still_acts);
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) { return create(event, {}); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call([&] {
    driver.streams.order_after(stream_of(stream), {});
    event->clock = stream_of(stream)->clock;
  });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call([&] {
    require(!stream_of(stream)->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
            "a captured stream waits for work outside its graph");
    driver.streams.order_after(stream_of(stream), event->clock);
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return call([&] {
    require(stream_of(stream) == stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the legacy stream cannot be captured");
    stream->capture.emplace();
  });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return call([&] {
    *status = stream_of(stream)->capture ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                         : CU_STREAM_CAPTURE_STATUS_NONE;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return create(graph, {std::exchange(stream->capture, {}).value_or(std::vector<Work>())});
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  return create(reinterpret_cast<CUgraph*>(executable), *graph);
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return destroy(reinterpret_cast<CUgraph>(executable));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call([&] {
    for (const Work& work : reinterpret_cast<CUgraph>(executable)->works)
      driver.streams.enqueue(stream_of(stream), work);
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return call([&] {
    require(!driver.streams.is_capturing(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "a pool is made during a capture");
    model_of(properties->location.id);
    *pool = &driver.pools.emplace_back(properties->location.id);
  });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute /*name*/,
                               void* /*value*/) {
  return call([] {});
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  const CUresult status = call([&] {
    require(pool->device == current_device(), CUDA_ERROR_INVALID_VALUE,
            "the pool is another device's");
    *address = reinterpret_cast<CUdeviceptr>(driver.streams.allocate(stream_of(stream), bytes));
  });
  return status == CUDA_SUCCESS && *address == 0 ? CUDA_ERROR_OUT_OF_MEMORY : status;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return call([&] { driver.streams.free(stream_of(stream), pointer_to(address)); },
              OnFailure::still_acts);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  // NVIDIA does not promise to read pageable memory before the call returns, so this reads it late.
  const std::string at_the_call(static_cast<const char*>(from), bytes);
  return copy(pointer_to(to), bytes, stream, [=] {
    require(std::memcmp(from, at_the_call.data(), bytes) == 0, CUDA_ERROR_ILLEGAL_ADDRESS,
            "the source of a copy was changed or freed before the copy ran");
    std::memcpy(pointer_to(to), from, bytes);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy(pointer_to(from), bytes, stream, [=] { std::memcpy(to, pointer_to(from), bytes); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&] {
    require(!driver.streams.is_capturing(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "a module is loaded during a capture, which drivers before 12.3 refuse");
    require(has_code_for(image, model_of(current_device()).capability),
            CUDA_ERROR_NO_BINARY_FOR_GPU, "the module has no code for this GPU");
    *module = &driver.modules.emplace_back(current_device());
  });
}

/// A kernel's name ends with its program's three numbers.
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&] {
    static void* const self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void* kernel = dlsym(self, name);
    require(kernel != nullptr, CUDA_ERROR_NOT_FOUND, "there is no such kernel");
    const std::string_view text(name);
    std::size_t numbers = text.size();
    for (int i = 0; i < 3; ++i) numbers = text.rfind('_', numbers - 1);
    const std::string program = std::string("program").append(text.substr(numbers));
    *function = &driver.functions.emplace_back(
        module->device, kernel, static_cast<const Program*>(dlsym(self, program.c_str())));
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
  return call([&] {
    require(function->device == current_device(), CUDA_ERROR_INVALID_HANDLE,
            "the kernel is another context's");
    require(grid_x >= 1 && grid_x <= INT32_MAX && block_x >= 1 && block_x <= 1024,
            CUDA_ERROR_INVALID_VALUE, "a launch is beyond the limits");
    require(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1 && shared_bytes == 0,
            CUDA_ERROR_NOT_SUPPORTED, "the launch is not modelled");
    std::vector<std::int64_t> parameters(function->program->parameter_bytes / 8);
    std::memcpy(parameters.data(), arguments[0], function->program->parameter_bytes);
    std::array<void*, 6> buffers{};
    Work work;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      buffers[i] = *static_cast<void**>(arguments[i + 1]);
      if (buffers[i] != nullptr) work.addresses.push_back(buffers[i]);
    }
    work.run = [=] {
      run_grid(grid_x, block_x, [&] {
        function->program->call(function->kernel, parameters.data(), buffers.data());
      });
    };
    driver.streams.enqueue(stream_of(stream), work);
  });
}
