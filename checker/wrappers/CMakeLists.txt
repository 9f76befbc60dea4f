# fencepost-cc and fencepost-c++. Their flags are those that ../instrumented.cmake has set.

set(wrapper_link_flags ${own_main_link_flags})
list(TRANSFORM wrapper_link_flags PREPEND -Wl,)
list(TRANSFORM program_link_flags PREPEND -Wl,)
set(wrapper_libraries $<TARGET_LINKER_FILE:Boost::context> $<TARGET_LINKER_FILE:fmt::fmt>
    ${FENCEPOST_ZYDIS} ${FENCEPOST_LIBDW} -lelf -l${CMAKE_DL_LIBS} -lstdc++ -lm -lgcc_s -pthread)
file(RELATIVE_PATH include_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(settings.hpp.in settings.hpp.in @ONLY)
file(GENERATE OUTPUT $<CONFIG>/settings.hpp INPUT ${CMAKE_CURRENT_BINARY_DIR}/settings.hpp.in)

add_library(fencepost_wrapper OBJECT compiler.cpp object_file.cpp request.cpp)
fencepost_own_code(fencepost_wrapper 0)
target_compile_features(fencepost_wrapper PUBLIC cxx_std_20)
target_include_directories(fencepost_wrapper PUBLIC ../src ${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>)
target_link_libraries(fencepost_wrapper PUBLIC elf)

set(targets fencepost-cc fencepost-cxx)
set(names fencepost-cc fencepost-c++)
foreach(target name IN ZIP_LISTS targets names)
  add_executable(${target} main.cpp)
  fencepost_own_code(${target} 0)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${target} PRIVATE FENCEPOST_WRAPPER_NAME="${name}")
  target_link_libraries(${target} PRIVATE fencepost_wrapper)
  add_dependencies(${target} fencepost_program fencepost_hooked_main fencepost_hooked)
endforeach()

file(GENERATE OUTPUT $<TARGET_FILE_DIR:fencepost-cc>/fencepost-wrappers.txt CONTENT
"$<TARGET_FILE_DIR:fencepost_hooked>
${PROJECT_SOURCE_DIR}/checker/include
${PROJECT_SOURCE_DIR}/primitives/include
")
file(GENERATE OUTPUT $<TARGET_FILE_DIR:fencepost_hooked>/fencepost.specs
     INPUT ${CMAKE_CURRENT_SOURCE_DIR}/fencepost.specs)

if(FENCEPOST_INSTALL)
  install(TARGETS ${targets} COMPONENT development)
  install(FILES fencepost.specs TYPE LIB COMPONENT development)
endif()
