foreach(tool meshc mesh-opt)
  add_executable(${tool} ${tool}/Main.cpp)
  target_link_libraries(${tool} PRIVATE meshcDriver)
endforeach()
