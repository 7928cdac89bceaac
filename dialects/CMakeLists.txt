foreach(dialect Npu Isa)
  string(TOLOWER ${dialect} name)
  set(stem Dialect/${dialect}/${dialect})
  foreach(part dialect op typedef attrdef op-interface)
    set(select "")
    if(part STREQUAL "dialect")
      set(select --dialect=${name})
    elseif(part MATCHES "def$")
      set(select --${part}s-dialect=${name})
    endif()
    npu_tablegen(${dialect}Ops.td ${stem}-${part}.h.inc --gen-${part}-decls ${select})
    npu_tablegen(${dialect}Ops.td ${stem}-${part}.cpp.inc --gen-${part}-defs ${select})
  endforeach()
endforeach()
npu_tablegen(NpuGroup.td Dialect/Npu/Group-op.h.inc --gen-op-decls)
npu_tablegen(NpuGroup.td Dialect/Npu/Group-op.cpp.inc --gen-op-defs)

foreach(part dialect attrdef)
  npu_tablegen(CalibAttrs.td Dialect/Calib/Calib-${part}.h.inc --gen-${part}-decls)
  npu_tablegen(CalibAttrs.td Dialect/Calib/Calib-${part}.cpp.inc --gen-${part}-defs)
endforeach()

# Passes/<Name>.td gives npu/Passes/<Name>.h.inc, with register<Name>Passes().
file(GLOB passes CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} Passes/*.td)
foreach(source IN LISTS passes)
  cmake_path(GET source STEM name)
  npu_tablegen(${source} Passes/${name}.h.inc --gen-pass-decls --name ${name})
endforeach()

# The reference of each dialect and each family of passes, in build/docs.
# `ninja update-reference` copies it to docs/reference, and a test compares the two.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/docs)
file(GLOB definitions CONFIGURE_DEPENDS *.td Passes/*.td)
function(npu_reference source page)
  set(path ${PROJECT_BINARY_DIR}/docs/${page}.md)
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} -I ${LLVM_PREFIX}/include -I . ${source} -o ${path}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} DEPENDS ${definitions})
  target_sources(reference PRIVATE ${path})
endfunction()

add_custom_target(reference ALL)
add_custom_target(update-reference DEPENDS reference COMMAND ${CMAKE_COMMAND} -E
  copy_directory ${PROJECT_BINARY_DIR}/docs ${PROJECT_SOURCE_DIR}/docs/reference)
npu_reference(CalibAttrs.td calib-dialect --gen-dialect-doc --dialect=calib)
npu_reference(NpuOps.td npu-dialect --gen-dialect-doc --dialect=npu)
npu_reference(NpuGroup.td npu-group --gen-op-doc)
npu_reference(IsaOps.td isa-dialect --gen-dialect-doc --dialect=isa)
foreach(source IN LISTS passes)
  cmake_path(GET source STEM name)
  string(TOLOWER ${name} name)
  npu_reference(${source} ${name}-passes --gen-pass-doc)
endforeach()
