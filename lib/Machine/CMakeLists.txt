find_program(FLATC flatc REQUIRED)
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/Container.fbs)
set(generated ${PROJECT_BINARY_DIR}/include/npu/Machine)
add_custom_command(OUTPUT ${generated}/Container_generated.h
  COMMAND ${FLATC} --cpp -o ${generated} ${schema}
  DEPENDS ${schema})

npu_library(NpuMachine . LINK NpuNumerics)
target_sources(NpuMachine PRIVATE ${generated}/Container_generated.h)
