# Tells Highway which of the targets of cpu/simd/targets.h to compile the kernels for.

set(targets "HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|(HWY_NEON<<1)|HWY_WASM|HWY_SCALAR")
string(REPLACE "," ";" wanted "${ARGPEAK_INSTRUCTION_SETS}")

# Each other processor has one instruction set anyway.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT wanted STREQUAL "all")
  set(names avx512 avx2 sse4 scalar)
  set(macros HWY_AVX3 HWY_AVX2 HWY_SSE4 HWY_SCALAR)
  set(unknown ${wanted})
  list(REMOVE_ITEM unknown ${names})
  if(unknown OR NOT wanted)
    message(FATAL_ERROR "ARGPEAK_INSTRUCTION_SETS is '${ARGPEAK_INSTRUCTION_SETS}', but must be "
                        "all, or a list of avx512, avx2, sse4 and scalar.")
  endif()
  set(chosen "")
  foreach(name macro IN ZIP_LISTS names macros)
    if(name IN_LIST wanted)
      list(APPEND chosen ${macro})
    endif()
  endforeach()
  list(JOIN chosen "|" targets)
  if(NOT "scalar" IN_LIST wanted)
    # Highway needs one target as its baseline. The library still checks that the processor has it.
    list(GET chosen -1 oldest)
    target_compile_definitions(argpeak_objects PRIVATE
      HWY_BASELINE_TARGETS=${oldest} ARGPEAK_BASELINE_MAY_BE_MISSING)
  endif()
endif()

# Plain scalar code is the fallback, rather than Highway's emulated vectors.
target_compile_definitions(argpeak_objects PRIVATE
  "HWY_DISABLED_TARGETS=(~(${targets}))" HWY_BROKEN_EMU128=1)
