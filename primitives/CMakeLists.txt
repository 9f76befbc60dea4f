find_package(Threads REQUIRED)

add_library(fencepost_primitives INTERFACE)
add_library(fencepost::primitives ALIAS fencepost_primitives)
set_target_properties(fencepost_primitives PROPERTIES EXPORT_NAME primitives)
target_compile_features(fencepost_primitives INTERFACE cxx_std_20)
target_link_libraries(fencepost_primitives INTERFACE Threads::Threads)
target_include_directories(fencepost_primitives INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
