# How the project's libraries, tools and generated sources are declared.

add_custom_target(NpuGenerated)

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(NpuPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(NpuPrecompiled PRIVATE
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h>
  <mlir/IR/DialectImplementation.h> <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h> <mlir/Interfaces/SideEffectInterfaces.h>
  <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h> <map> <random> <span>
  <variant>)

function(npu_use_mlir target)
  target_precompile_headers(${target} REUSE_FROM NpuPrecompiled)
  add_dependencies(${target} NpuGenerated)
endfunction()

# npu_library(<name> <folder> [MLIR] LINK <library>...): every source under the
# folder. MLIR gives it the generated headers and the precompiled one.
function(npu_library name folder)
  cmake_parse_arguments(ARG "MLIR" "" "LINK" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_MLIR)
    npu_use_mlir(${name})
  endif()
endfunction()

# npu_tool(<name> [MLIR] LINK <library>...): an executable from <name>.cpp.
function(npu_tool name)
  cmake_parse_arguments(ARG "MLIR" "" "LINK" ${ARGN})
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  if(ARG_MLIR)
    add_dependencies(${name} NpuGenerated)
  endif()
endfunction()

# npu_tablegen(<source.td> <output under include/npu> <mlir-tblgen option>...)
function(npu_tablegen source output)
  set(path ${PROJECT_BINARY_DIR}/include/npu/${output})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} -I ${LLVM_PREFIX}/include
            -I ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${source}
            --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${source} DEPFILE ${path}.d)
  string(MAKE_C_IDENTIFIER "Generate${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(NpuGenerated ${target})
endfunction()
