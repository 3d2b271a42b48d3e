add_meshc_library(Support)
target_link_libraries(meshcSupport PUBLIC LLVMSupport)
target_include_directories(meshcSupport SYSTEM PUBLIC ${FMT_INCLUDE_DIR})
