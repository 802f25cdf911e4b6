// Memory from the system, which starts as zeros and costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace argpeak::test {

std::int64_t page_size();

/// Whole pages, between two that fault when touched.
std::shared_ptr<std::byte> guarded_pages(std::int64_t bytes);

}  // namespace argpeak::test
