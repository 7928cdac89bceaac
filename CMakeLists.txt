cmake_minimum_required(VERSION 3.25)

# The build needs Clang, so it passes over $CXX, which pip sets to Python's GCC.
if(NOT DEFINED CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(ShiftNPU VERSION 0.2.0 LANGUAGES C CXX)

option(NPU_TESTS "Build the tests" ON)
option(NPU_PYTHON "Build the Python package" OFF)
set(NPU_SANITIZE "" CACHE STRING "What -fsanitize takes; see scripts/sanitize")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Components)

add_subdirectory(dialects)
add_subdirectory(lib)
add_subdirectory(tools)
if(NPU_PYTHON)
  add_subdirectory(python)
endif()
if(NPU_TESTS)
  add_subdirectory(examples/c)
  add_subdirectory(test)
endif()

include(Packaging)
