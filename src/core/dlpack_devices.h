// DLPack is the standard by which array libraries share tensors. These are its codes (DLDeviceType)
// for the kinds of memory that argpeak can use. They are repeated here so that the library builds
// without DLPack's header.
#pragma once

namespace argpeak::detail {

inline constexpr int kDLPackCpu = 1;
inline constexpr int kDLPackCuda = 2;
inline constexpr int kDLPackPinnedHost = 3;
inline constexpr int kDLPackOpenCl = 4;
inline constexpr int kDLPackCudaManaged = 13;

}  // namespace argpeak::detail
