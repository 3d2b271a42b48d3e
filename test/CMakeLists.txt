find_package(Python3 COMPONENTS Interpreter)
find_program(LLVM_LIT NAMES lit.py lit NAMES_PER_DIR
             HINTS ${LLVM_INSTALL_PREFIX}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR})
find_program(LLVM_FILECHECK FileCheck HINTS ${MESHC_LLVM_TOOL_DIRS})
if(NOT Python3_FOUND OR NOT LLVM_LIT OR NOT LLVM_FILECHECK)
  add_custom_target(check-meshc
    COMMAND ${CMAKE_COMMAND} -E echo
      "The tests need Python 3, lit and FileCheck (Debian: llvm-${LLVM_VERSION_MAJOR}-tools)."
    COMMAND ${CMAKE_COMMAND} -E false
    VERBATIM)
  return()
endif()

cmake_path(GET LLVM_FILECHECK PARENT_PATH llvm_tools)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
# build/bin/meshc-lit runs chosen tests, and takes lit's options.
file(CONFIGURE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/meshc-lit @ONLY
     CONTENT "#!/bin/sh\nexec '@Python3_EXECUTABLE@' -B '@LLVM_LIT@' \"$@\"\n")
file(CHMOD ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/meshc-lit PERMISSIONS
     OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

add_custom_target(check-meshc
  COMMAND ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/meshc-lit -sv ${CMAKE_CURRENT_BINARY_DIR}
  DEPENDS meshc mesh-opt
  USES_TERMINAL)
