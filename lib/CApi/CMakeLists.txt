add_library(shiftnpu SHARED CApi.cpp)
target_link_libraries(shiftnpu PRIVATE NpuEmulator)
target_include_directories(shiftnpu INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/npu/CApi>)
# Only the C functions are exported, so a host may link an LLVM of its own.
target_link_options(shiftnpu PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(shiftnpu PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
