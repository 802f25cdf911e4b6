add_executable(segmentation segmentation.cc)
target_link_libraries(segmentation PRIVATE argpeak::argpeak)

add_custom_target(argpeak_examples DEPENDS segmentation)
