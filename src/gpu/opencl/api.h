// The OpenCL 1.2 functions that argpeak calls, and wrappers that turn their error codes into
// exceptions. The functions are looked up in the system's OpenCL library at run time, so argpeak
// also starts on a machine without one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>
#include <vector>

#include "device/library.h"

namespace argpeak::gpu::opencl {

struct Api {
  device::Library file{system::DriverLibrary::opencl};
  ARGPEAK_IMPORT(clBuildProgram);
  ARGPEAK_IMPORT(clCreateBuffer);
  ARGPEAK_IMPORT(clCreateCommandQueue);
  ARGPEAK_IMPORT(clCreateContext);
  ARGPEAK_IMPORT(clCreateKernelsInProgram);
  ARGPEAK_IMPORT(clCreateProgramWithSource);
  ARGPEAK_IMPORT(clEnqueueMarkerWithWaitList);
  ARGPEAK_IMPORT(clEnqueueNDRangeKernel);
  ARGPEAK_IMPORT(clEnqueueReadBuffer);
  ARGPEAK_IMPORT(clEnqueueWriteBuffer);
  ARGPEAK_IMPORT(clFinish);
  ARGPEAK_IMPORT(clFlush);
  ARGPEAK_IMPORT(clGetCommandQueueInfo);
  ARGPEAK_IMPORT(clGetDeviceIDs);
  ARGPEAK_IMPORT(clGetDeviceInfo);
  ARGPEAK_IMPORT(clGetKernelInfo);
  ARGPEAK_IMPORT(clGetKernelWorkGroupInfo);
  ARGPEAK_IMPORT(clGetMemObjectInfo);
  ARGPEAK_IMPORT(clGetPlatformIDs);
  ARGPEAK_IMPORT(clGetProgramBuildInfo);
  ARGPEAK_IMPORT(clReleaseCommandQueue);
  ARGPEAK_IMPORT(clReleaseContext);
  ARGPEAK_IMPORT(clReleaseEvent);
  ARGPEAK_IMPORT(clReleaseMemObject);
  ARGPEAK_IMPORT(clReleaseProgram);
  ARGPEAK_IMPORT(clRetainCommandQueue);
  ARGPEAK_IMPORT(clRetainContext);
  ARGPEAK_IMPORT(clSetKernelArg);
  ARGPEAK_IMPORT(clWaitForEvents);
};

inline const Api& loaded_api() {
  static const Api functions;
  return functions;
}

inline const Api& api() {
  loaded_api().file.require_own_process();
  return loaded_api();
}

inline void check(cl_int status, const char* action) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    core::fail<DeviceMemoryError>("OpenCL ran out of memory while ", action);
  }
  if (status != CL_SUCCESS)
    core::fail<DeviceError>("OpenCL failed with status ", status, " while ", action);
}

/// Returns a property of an OpenCL object. `query` is one of the clGet...Info functions, and
/// `subject` is the arguments that it takes before the size. For example:
/// info<cl_uint>(api().clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS).
template <typename T, typename Query, typename... Subject>
T info(Query query, Subject... subject) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle, which is a pointer.
  check(query(subject..., sizeof(T), &value, nullptr), "asking for a property");
  return value;
}

template <typename T, typename Query, typename... Subject>
std::vector<T> list_info(Query query, Subject... subject) {
  std::size_t bytes = 0;
  check(query(subject..., 0, nullptr, &bytes), "asking for a property's size");
  std::vector<T> values(bytes / sizeof(T) + 1);
  check(query(subject..., bytes, values.data(), nullptr), "asking for a property");
  return values;
}

template <typename Query, typename... Subject>
std::string text_info(Query query, Subject... subject) {
  return list_info<char>(query, subject...).data();
}

/// Calls one of the clRelease... functions and ignores its status, so that destructors can use
/// this. In a child process after fork() it does nothing, because a call to the inherited driver
/// could hang.
template <typename Handle>
void release(cl_int (*function)(Handle), Handle handle) {
  if (!loaded_api().file.is_inherited()) function(handle);
}

}  // namespace argpeak::gpu::opencl
