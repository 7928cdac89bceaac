configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(unit/lit.site.cfg.py.in unit/lit.site.cfg.py @ONLY)

add_subdirectory(fuzz)

include_directories(.)
add_library(NpuAgreement STATIC Inputs/Agreement.cpp Inputs/RandomGraph.cpp)
target_link_libraries(NpuAgreement PUBLIC NpuEmulator NpuInterpreter NpuPartition NpuExport
                      NpuSupport MLIRParser)
add_dependencies(NpuAgreement NpuGenerated)

add_library(NpuRandomProgram STATIC Inputs/RandomProgram.cpp)
target_link_libraries(NpuRandomProgram PUBLIC NpuMachine)

find_package(GTest REQUIRED)

# npu_unit_test(<folder> <library>...): one executable from unit/<folder>, which
# lit runs with the other tests.
function(npu_unit_test folder)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(${folder}Tests ${sources})
  target_link_libraries(${folder}Tests PRIVATE GTest::gtest_main ${ARGN})
  set_target_properties(${folder}Tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/unit)
endfunction()
npu_unit_test(Interpreter NpuInterpreter MLIRParser)
npu_unit_test(Support NpuSupport)
npu_unit_test(Data NpuData)
npu_unit_test(Numerics NpuNumerics)
npu_unit_test(Emulator NpuEmulator NpuRandomProgram)
npu_unit_test(Rtl NpuRtl NpuAgreement NpuRandomProgram GTest::gmock)
npu_unit_test(CApi shiftnpu NpuMachine)
npu_unit_test(Differential NpuAgreement NpuRtl)
npu_unit_test(Quantize NpuQuantize MLIRParser)
target_include_directories(QuantizeTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Transforms/Quantize)
npu_unit_test(Machine NpuMachine)
target_compile_definitions(MachineTests PRIVATE NPU_TARGETS="${PROJECT_SOURCE_DIR}/targets")

# npu_runner(<name> <source> <library>...): a program that lit tests call.
function(npu_runner name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${name} NpuGenerated)
endfunction()
npu_runner(run-float Import/Inputs/RunFloat.cpp NpuData NpuImport NpuSimplify)
npu_runner(run-quantized Import/Inputs/RunQuantized.cpp NpuAgreement NpuDriver)
