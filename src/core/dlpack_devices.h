// The values of DLDeviceType that argpeak can reach.
#pragma once

namespace argpeak::detail {

inline constexpr int kDLPackCpu = 1;
inline constexpr int kDLPackCuda = 2;
inline constexpr int kDLPackPinnedHost = 3;
inline constexpr int kDLPackOpenCl = 4;
inline constexpr int kDLPackCudaManaged = 13;

}  // namespace argpeak::detail
