add_meshc_library(Support)
target_link_libraries(meshcSupport PUBLIC LLVMSupport)
target_include_directories(meshcSupport SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
# It sets a macro before it includes fmt.
set_source_files_properties(Text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
