# Compiler settings, and LLVM and MLIR as Debian packages them.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Results are defined to the bit, so the compiler may not fuse operations.
add_compile_options(-Wall -Wextra -Werror -ffp-contract=off)
add_link_options(-fuse-ld=lld LINKER:--gc-sections LINKER:--as-needed)

if(NPU_SANITIZE)
  add_compile_options(-fsanitize=${NPU_SANITIZE} -fno-sanitize-recover=all -O1
                      -gline-tables-only -Wno-pass-failed)
  add_link_options(-fsanitize=${NPU_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
endif()

find_program(LLVM_CONFIG llvm-config-22 REQUIRED)
execute_process(COMMAND ${LLVM_CONFIG} --prefix OUTPUT_VARIABLE LLVM_PREFIX
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(MLIR REQUIRED CONFIG HINTS ${LLVM_PREFIX})

# MLIR's static libraries name all of the shared LLVM, and use only these two
# parts. Without it the tools start ten times as fast and install on their own.
foreach(library IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(links ${library} INTERFACE_LINK_LIBRARIES)
  if(links)
    list(TRANSFORM links REPLACE "^(\\$<LINK_ONLY:)?LLVM>?$"
         "LLVMSupport;LLVMRemarks")
    set_target_properties(${library} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
  endif()
endforeach()

include_directories(${PROJECT_SOURCE_DIR}/include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${LLVM_INCLUDE_DIRS})
