# Makes the current folder a library, which links only the layers it may use.
function(add_meshc_library name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(meshc${name} STATIC ${sources})
  target_include_directories(meshc${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  list(TRANSFORM ARG_USES PREPEND meshc)
  target_link_libraries(meshc${name} PUBLIC ${ARG_USES})
endfunction()

foreach(layer Support Syntax Shell Python IR Analysis Frameworks Frontend Checks Plan Emit Report Driver)
  add_subdirectory(${layer})
endforeach()
