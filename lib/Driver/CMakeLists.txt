add_meshc_library(Driver USES Emit Workspace)
target_compile_definitions(meshcDriver PRIVATE MESHC_VERSION="${PROJECT_VERSION}")
