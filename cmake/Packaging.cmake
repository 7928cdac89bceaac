# What `cmake --install`, the CPack archive and the wheel hold.

# The few shared libraries that a base system lacks travel with the tools.
set(private_libraries lib/shiftnpu)
function(npu_install target folder)
  file(RELATIVE_PATH path /${folder} /${private_libraries})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${path})
  install(TARGETS ${target} ${ARGN} RUNTIME_DEPENDENCY_SET shared DESTINATION ${folder})
endfunction()

foreach(tool npu-compile npu-describe npu-opt npu-run npu-translate)
  npu_install(${tool} bin)
endforeach()

if(SKBUILD)
  npu_install(_native .)
else()
  npu_install(shiftnpu lib EXPORT ShiftNPU)
  install(FILES include/npu/CApi/shiftnpu.h include/npu/Machine/shiftnpu_isa.h
          DESTINATION include)
  target_include_directories(shiftnpu INTERFACE $<INSTALL_INTERFACE:include>)

  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(ShiftNPUConfigVersion.cmake
    COMPATIBILITY SameMajorVersion)
  install(EXPORT ShiftNPU NAMESPACE ShiftNPU:: FILE ShiftNPUConfig.cmake
          DESTINATION lib/cmake/ShiftNPU)
  install(FILES ${PROJECT_BINARY_DIR}/ShiftNPUConfigVersion.cmake
          DESTINATION lib/cmake/ShiftNPU)

  install(DIRECTORY targets DESTINATION share/shiftnpu)
  install(FILES CHANGELOG.md LICENSE README.md DESTINATION share/doc/shiftnpu)
  install(DIRECTORY docs ${PROJECT_BINARY_DIR}/docs DESTINATION share/doc/shiftnpu)
endif()

install(RUNTIME_DEPENDENCY_SET shared DESTINATION ${private_libraries}
  PRE_INCLUDE_REGEXES "^lib(protobuf|zip|jpeg|png|webp)"
                      "^lib(deflate|Lerc|lzma|zstd)" # libtiff's codecs
  PRE_EXCLUDE_REGEXES ".*")
foreach(package libprotobuf-dev libzip-dev libjpeg62-turbo libpng-dev libwebp-dev libtiff-dev
                libdeflate0 liblerc4 liblzma5 libzstd1)
  install(FILES /usr/share/doc/${package}/copyright RENAME ${package}.copyright
          DESTINATION ${private_libraries} OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME
    shiftnpu-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
