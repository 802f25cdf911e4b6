// The CPU back end's pooling and unpooling.
#pragma once

#include "core/pooling.h"

namespace argpeak::cpu {

/// For outputs of the operation's shape and types, which are not empty.
void pool(const core::Pooling& pooling, core::Outputs outputs);

/// Throws ValueError for an index outside its window.
void check_indices(const core::Unpooling& unpooling, const View& out);
void unpool(const core::Unpooling& unpooling, const MutableView& out);

}  // namespace argpeak::cpu
