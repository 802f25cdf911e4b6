# argpeak_internal is the same code with its private headers, for the bindings and the tests.

set(kernels
  cpu/keys/encode.cc
  cpu/keys/floats.cc
  cpu/keys/list_kernels.cc
  cpu/keys/mask.cc
  cpu/keys/writer.cc
  cpu/peaks/stencil_kernels.cc
  cpu/peaks/window_check.cc
  cpu/pool/unrolled/unrolled.cc
  cpu/rank/cut_kernels.cc
  cpu/rank/network_kernels.cc
  cpu/reduce/columns.cc
  cpu/reduce/medium_rows.cc
  cpu/reduce/rows.cc
  cpu/reduce/short_rows.cc
  cpu/reduce/winner_kernels.cc
  cpu/resize/strip_kernels.cc
  cpu/resize/threshold_kernels.cc
  cpu/sets/merge_kernels.cc
  cpu/simd/copy.cc
  cpu/simd/pack.cc
  cpu/simd/transposes.cc
  cpu/softmax/lanes.cc
  cpu/softmax/row_kernels.cc
  cpu/topk/lane_kernels.cc
  cpu/topk/screen_kernels.cc
  cpu/unpool/band_kernels.cc
  cpu/unpool/pixels.cc)
set(folds cpu/pool/tile/input_folds.cc cpu/pool/tile/scratch_folds.cc cpu/reduce/matrices.cc)

add_library(argpeak_objects OBJECT
  ${folds}
  ${kernels}
  api/backends.cc
  api/pool.cc
  api/probabilities.cc
  api/quantile.cc
  api/reduce.cc
  api/resize.cc
  api/run.cc
  api/select.cc
  api/transfer.cc
  c/arguments.cc
  c/functions.cc
  core/checks.cc
  core/cut_request.cc
  core/device_name.cc
  core/dlpack.cc
  core/doubles.cc
  core/dtype.cc
  core/key.cc
  core/layout.cc
  core/loops.cc
  core/masked_input.cc
  core/peak_request.cc
  core/per_set.cc
  core/pool_request.cc
  core/quantile_request.cc
  core/reduce_plan.cc
  core/reduce_request.cc
  core/resize_request.cc
  core/set_request.cc
  core/softmax_request.cc
  core/threshold_request.cc
  core/topk_request.cc
  core/view.cc
  core/windows.cc
  cpu/extrema/filters.cc
  cpu/extrema/local_maxima.cc
  cpu/extrema/measures.cc
  cpu/extrema/plateaus.cc
  cpu/extrema/prominence.cc
  cpu/peaks/find_peaks.cc
  cpu/peaks/tiling.cc
  cpu/pool/channels.cc
  cpu/pool/columns.cc
  cpu/pool/elements.cc
  cpu/pool/job.cc
  cpu/pool/planes.cc
  cpu/pool/pool.cc
  cpu/pool/reduction.cc
  cpu/pool/rows.cc
  cpu/pool/tile/pass_list.cc
  cpu/pool/tile/passes.cc
  cpu/pool/tile/runner.cc
  cpu/pool/tile/tile_shape.cc
  cpu/rank/best_of_groups.cc
  cpu/rank/cut.cc
  cpu/rank/label_order.cc
  cpu/rank/quantile.cc
  cpu/rank/set_tile.cc
  cpu/rank/set_walk.cc
  cpu/rank/short_sets.cc
  cpu/reduce/choice.cc
  cpu/reduce/cost.cc
  cpu/reduce/masking.cc
  cpu/reduce/one_run.cc
  cpu/reduce/reduce.cc
  cpu/reduce/scanner.cc
  cpu/reduce/schedule.cc
  cpu/reduce/tile_writer.cc
  cpu/resize/resize.cc
  cpu/resize/threshold.cc
  cpu/sets/forms.cc
  cpu/sets/reductions.cc
  cpu/simd/targets.cc
  cpu/softmax/likely.cc
  cpu/softmax/sample.cc
  cpu/threads/team.cc
  cpu/threads/threads.cc
  cpu/topk/blocks.cc
  cpu/topk/lanes.cc
  cpu/topk/masked_ties.cc
  cpu/topk/rows.cc
  cpu/topk/topk.cc
  cpu/unpool/bands.cc
  cpu/unpool/boxes.cc
  cpu/unpool/unpool.cc
  device/driver.cc
  device/formula.cc
  device/tensor.cc
  system/float_unit.cc
  system/system.cc)
set_target_properties(argpeak_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(argpeak_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
# A fused multiplication and addition rounds once, so targets that lack it would get other bits.
target_compile_options(argpeak_objects PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition> -fno-fast-math -ffp-contract=off)

# With each function in a section of its own, a program's linker can drop the unused operations.
target_compile_options(argpeak_objects PRIVATE -ffunction-sections -fdata-sections)

include(${PROJECT_SOURCE_DIR}/cmake/InstructionSets.cmake)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)")
  # NEON is always there, and this turns Highway's dispatch off. That would add AES to the kernels'
  # target, and GCC then cannot inline a vector's constructor into an implicit one.
  target_compile_definitions(argpeak_objects PRIVATE TOOLCHAIN_MISS_SYS_AUXV_H)
  # Keys wrap around, and GCC's NEON intrinsics are plain signed arithmetic.
  target_compile_options(argpeak_objects PRIVATE -fwrapv)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX registers to a stack that Windows does not align for them (its bug 54412).
  target_compile_options(argpeak_objects PRIVATE -Wa,-muse-unaligned-vector-move,-mbig-obj)
endif()
if(BUILD_SHARED_LIBS)
  target_compile_definitions(argpeak_objects PRIVATE ARGPEAK_BUILDS_DLL)
endif()
# Some kernels rely on the vectoriser, which GCC holds back at -O2.
set_source_files_properties(${kernels} PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:RelWithDebInfo,MinSizeRel>:-O3>")
# The compiler turns a choice between floats into vectors only if comparisons need not trap.
set_property(SOURCE cpu/rank/network_kernels.cc cpu/resize/threshold_kernels.cc
  APPEND PROPERTY COMPILE_OPTIONS -fno-trapping-math)
# These are unrolled in the source, so -O3 would only copy their loops for each branch.
set_source_files_properties(${folds} PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")
if(EMSCRIPTEN)
  set_target_properties(argpeak_objects PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  # A page waits for every byte of the module, so only the kernels are compiled for speed. With -Os,
  # Emscripten 3.1.6 also turns inlining off unless told not to, which makes calls many times slower.
  target_compile_options(argpeak_objects PUBLIC "$<$<CONFIG:Release>:-Os;-sINLINING_LIMIT=0>")
  set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
add_subdirectory(gl)
add_subdirectory(gpu)

set(dependencies ${CMAKE_DL_LIBS})
if(ARGPEAK_OPENMP)
  list(APPEND dependencies OpenMP::OpenMP_CXX)
elseif(NOT EMSCRIPTEN)
  find_package(Threads REQUIRED)
  list(APPEND dependencies Threads::Threads)
endif()
target_link_libraries(argpeak_objects PRIVATE ${ARGPEAK_HIGHWAY} ${dependencies})

add_library(argpeak_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(argpeak_internal PUBLIC argpeak_objects)

add_library(argpeak $<TARGET_OBJECTS:argpeak_objects>)
add_library(argpeak::argpeak ALIAS argpeak)
target_include_directories(argpeak PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(argpeak PUBLIC cxx_std_20)
target_link_libraries(argpeak PRIVATE ${dependencies})
if(ARGPEAK_HIGHWAY STREQUAL "hwy")
  # A downloaded Highway is not installed, so the library holds it.
  target_sources(argpeak PRIVATE $<TARGET_OBJECTS:hwy>)
  add_dependencies(argpeak hwy)
else()
  target_link_libraries(argpeak PRIVATE ${ARGPEAK_HIGHWAY})
endif()
if(NOT BUILD_SHARED_LIBS)
  set(ARGPEAK_DROP_UNUSED "-Wl,--gc-sections")
  if(APPLE)
    set(ARGPEAK_DROP_UNUSED "-Wl,-dead_strip")
  endif()
  target_link_options(argpeak INTERFACE ${ARGPEAK_DROP_UNUSED})
  set(ARGPEAK_DROP_UNUSED ${ARGPEAK_DROP_UNUSED} PARENT_SCOPE)
endif()
argpeak_export_only(argpeak "argpeak_*; _ZN7argpeak*; _ZNK7argpeak*; _ZT[ISV]N7argpeak*")
set_target_properties(argpeak PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
