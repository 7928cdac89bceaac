find_library(ZIP_LIBRARY zip REQUIRED)
find_library(WEBP_LIBRARY webp REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
npu_library(NpuData . LINK NpuMachine NpuSupport ${ZIP_LIBRARY})

# libtiff is static, so that Tiff.cpp can leave out its one codec under the GPL.
find_library(TIFF_ARCHIVE libtiff.a REQUIRED)
target_link_libraries(NpuData PRIVATE JPEG::JPEG PNG::PNG ${WEBP_LIBRARY}
                      ${TIFF_ARCHIVE} deflate Lerc lzma zstd z)
