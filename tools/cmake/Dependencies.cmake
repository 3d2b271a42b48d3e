# Finds LLVM Support, toml++ and fmt, and defines MESHC_LLVM_TOOL_DIRS.

# Debian and Ubuntu keep each release under a prefix of its own.
if(NOT LLVM_DIR AND NOT CMAKE_PREFIX_PATH)
  file(GLOB llvm_configs /usr/lib/llvm-*/lib/cmake/llvm/LLVMConfig.cmake)
  if(llvm_configs)
    list(SORT llvm_configs COMPARE NATURAL)
    list(GET llvm_configs -1 newest)
    cmake_path(GET newest PARENT_PATH llvm_hint)
  endif()
endif()
find_package(LLVM CONFIG HINTS ${llvm_hint})
# Headers only: the packages' CMake targets would link shared libraries.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h)
find_path(FMT_INCLUDE_DIR fmt/core.h)

set(missing "")
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 16)
  string(APPEND missing "\n  LLVM 16 or later (apt: llvm-19-dev; conda-forge: llvmdev; or set LLVM_DIR)")
endif()
if(NOT TOMLPLUSPLUS_INCLUDE_DIR)
  string(APPEND missing "\n  toml++ (apt: libtomlplusplus-dev; conda-forge: tomlplusplus)")
endif()
if(NOT FMT_INCLUDE_DIR)
  string(APPEND missing "\n  fmt (apt: libfmt-dev; conda-forge: fmt)")
endif()
if(missing)
  message(FATAL_ERROR "To build meshc, install:${missing}\ndocs/installing.md has a way without root.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION}")
set(MESHC_LLVM_TOOL_DIRS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)

# The stock target also names zlib, zstd and z3. We call none of them, and
# llvm-dev does not install them all.
find_package(Threads REQUIRED)
set_target_properties(LLVMSupport PROPERTIES
  INTERFACE_LINK_LIBRARIES "LLVMDemangle;Threads::Threads;${CMAKE_DL_LIBS};m"
  INTERFACE_INCLUDE_DIRECTORIES "${LLVM_INCLUDE_DIRS}")
# Before LLVM 19, asking whether a stream has colours goes through terminfo.
if(LLVM_ENABLE_TERMINFO)
  find_library(TERMINFO_LIBRARY NAMES libtinfo.a tinfo curses REQUIRED)
  set_property(TARGET LLVMSupport APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES ${TERMINFO_LIBRARY})
endif()
