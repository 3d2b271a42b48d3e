# Parsing these headers is half of the time that a file takes to compile.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(meshcHeaders STATIC ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
target_link_libraries(meshcHeaders PRIVATE LLVMSupport)
target_precompile_headers(meshcHeaders PRIVATE Support/LLVM.h
  <llvm/ADT/DenseMap.h> <llvm/ADT/StringExtras.h> <llvm/ADT/StringSet.h>
  <llvm/Support/VirtualFileSystem.h> <llvm/Support/Path.h> <deque> <map> <mutex> <set> <variant>)

# Makes the current folder a library, which links only the layers it may use.
function(add_meshc_library name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(meshc${name} STATIC ${sources})
  set_target_properties(meshc${name} PROPERTIES UNITY_BUILD_MODE GROUP OPTIMIZE_DEPENDENCIES ON)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  target_include_directories(meshc${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_precompile_headers(meshc${name} REUSE_FROM meshcHeaders)
  list(TRANSFORM ARG_USES PREPEND meshc)
  target_link_libraries(meshc${name} PUBLIC ${ARG_USES})
endfunction()

foreach(layer Support Syntax Shell Python IR Analysis Config Engines Frameworks Launch Frontend Checks
              Plan Emit Report Git Workspace Diff Driver)
  add_subdirectory(${layer})
endforeach()
