npu_library(NpuRtl . LINK NpuEmulator NpuSupport)
target_include_directories(NpuRtl PRIVATE ${PROJECT_SOURCE_DIR}/rtl/sim ${CMAKE_CURRENT_BINARY_DIR})

# The tools carry rtl/ with them, so they find it wherever they are installed.
set(folder ${PROJECT_SOURCE_DIR}/rtl)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
set(entries "")
foreach(file IN LISTS files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  file(READ ${folder}/${file} text)
  string(APPEND entries "{\"${file}\", R\"rtl(${text})rtl\"},\n")
endforeach()
file(CONFIGURE OUTPUT RtlFiles.inc CONTENT "@entries@" @ONLY)
