// Includes the whole public C++ API. The C API is in argpeak/c.h.
#pragma once

#include "argpeak/cpu.h"
#include "argpeak/device.h"
#include "argpeak/dlpack.h"
#include "argpeak/errors.h"
#include "argpeak/gl.h"
#include "argpeak/pool.h"
#include "argpeak/probabilities.h"
#include "argpeak/quantile.h"
#include "argpeak/reduce.h"
#include "argpeak/resize.h"
#include "argpeak/select.h"
#include "argpeak/tensor.h"
#include "argpeak/version.h"
