# Limits what a shared library exports to these patterns. Hidden visibility is not enough, because
# the standard library's templates and Highway ask to be visible.
function(argpeak_export_only target patterns)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.exports")
    file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${patterns}; local: *; };\n")
    target_link_options(${target} PRIVATE "$<BUILD_INTERFACE:LINKER:--version-script=${script}>")
  endif()
endfunction()
