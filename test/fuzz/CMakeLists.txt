# npu_fuzzer(<name> <library>...): a libFuzzer target from <name>Fuzzer.cpp. Any
# build can replay inputs with it; scripts/sanitize makes one that can search.
function(npu_fuzzer name)
  add_executable(${name}Fuzzer ${name}Fuzzer.cpp)
  target_link_libraries(${name}Fuzzer PRIVATE ${ARGN})
  target_link_options(${name}Fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name}Fuzzer PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

npu_fuzzer(Binary NpuEmulator)
npu_fuzzer(Npy NpuData)
npu_fuzzer(Target NpuMachine)
npu_fuzzer(Onnx NpuImport NpuSimplify)
add_dependencies(OnnxFuzzer NpuGenerated)
