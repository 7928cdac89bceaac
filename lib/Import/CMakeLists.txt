# Of the ONNX library only the schema is used: its checker and shape inference
# are older than the models that people have.
find_package(Protobuf REQUIRED)
find_path(ONNX_SCHEMA_FOLDER onnx.proto PATH_SUFFIXES onnx REQUIRED)
set(schema ${CMAKE_CURRENT_BINARY_DIR}/schema)
file(MAKE_DIRECTORY ${schema})
add_custom_command(
  OUTPUT ${schema}/onnx.pb.cc ${schema}/onnx.pb.h
         ${schema}/Additions.pb.cc ${schema}/Additions.pb.h
  COMMAND protobuf::protoc --cpp_out ${schema} -I ${ONNX_SCHEMA_FOLDER}
          -I ${CMAKE_CURRENT_SOURCE_DIR}/Onnx onnx.proto Additions.proto
  DEPENDS Onnx/Additions.proto)
add_library(NpuOnnxSchema STATIC ${schema}/onnx.pb.cc ${schema}/Additions.pb.cc)
target_include_directories(NpuOnnxSchema SYSTEM PUBLIC ${schema})
target_link_libraries(NpuOnnxSchema PUBLIC protobuf::libprotobuf-lite)

npu_library(NpuImport . MLIR LINK NpuInterpreter MLIRPass MLIRTranslateLib)
target_include_directories(NpuImport PRIVATE .)
target_link_libraries(NpuImport PRIVATE NpuOnnxSchema MLIRTosaDialect MLIRTransformUtils)
