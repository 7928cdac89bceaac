add_executable(npu-classify-example classify.c)
target_link_libraries(npu-classify-example PRIVATE shiftnpu m)
