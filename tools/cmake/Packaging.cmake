# What `cmake --install`, the wheel and CPack's tarball hold.

if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR ${SKBUILD_SCRIPTS_DIR})
  set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
endif()
set(doc_dir ${CMAKE_INSTALL_DATADIR}/doc/meshc)

install(TARGETS meshc DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES tools/package/completion.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME meshc)
install(FILES tools/package/NOTICES.md DESTINATION ${doc_dir})

# The licences are those of the copies that the binary was built from.
function(install_licence name)
  file(GLOB found ${ARGN})
  if(found)
    list(GET found 0 first)
    file(REAL_PATH ${first} first)
    install(FILES ${first} DESTINATION ${doc_dir}/licences RENAME ${name}.txt)
  else()
    message(STATUS "No licence text of ${name} was found to install")
  endif()
endfunction()
install_licence(llvm /usr/share/doc/llvm-${LLVM_VERSION_MAJOR}-dev/copyright
                ${LLVM_INCLUDE_DIRS}/llvm/Support/LICENSE.TXT)
install_licence(tomlplusplus /usr/share/doc/libtomlplusplus-dev/copyright)
install_licence(fmt /usr/share/doc/libfmt-dev/copyright)
install_licence(glibc /usr/share/doc/libc6/copyright)
install_licence(libstdc++ /usr/share/doc/libstdc++6/copyright)
foreach(common Apache-2.0 GPL-3 LGPL-2.1)
  install_licence(${common} /usr/share/common-licenses/${common})
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME meshc-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
