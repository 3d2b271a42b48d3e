add_meshc_library(Report USES Plan)

# The page's style and script are files of their own, built in as string literals.
foreach(asset Page.css Page.js)
  file(READ ${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
target_include_directories(meshcReport PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
