find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native NB_SUPPRESS_WARNINGS Native.cpp)
target_link_libraries(_native PRIVATE NpuRun)
# The process may hold another LLVM, such as PyTorch's.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(_native PRIVATE NPU_VERSION="${PROJECT_VERSION}")

# The build tree holds the package as a wheel lays it out, for the tests.
set(package ${CMAKE_CURRENT_BINARY_DIR}/shiftnpu)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shiftnpu shiftnpu/*)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shiftnpu/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/npu-sweep CONTENT "#!/bin/sh
PYTHONPATH='${CMAKE_CURRENT_BINARY_DIR}' exec '${Python_EXECUTABLE}' -m shiftnpu.sweeps \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
