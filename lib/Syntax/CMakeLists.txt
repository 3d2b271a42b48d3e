add_meshc_library(Syntax USES Support)
target_include_directories(meshcSyntax SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
