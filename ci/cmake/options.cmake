# Flags for Fencepost's own targets. None of them reaches a user's.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

if(NOT FENCEPOST_SANITIZE MATCHES "^(thread|address|)$")
  message(FATAL_ERROR "FENCEPOST_SANITIZE is '${FENCEPOST_SANITIZE}'; use thread or address")
endif()

# fencepost_own_code(TARGET LEVEL): warnings and assertions on, optimised at -O<LEVEL> unless this is
# a Debug build. Code that is never hot takes a low level, because compiling it is most of CI's time.
function(fencepost_own_code target level)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -UNDEBUG
    $<$<BOOL:${FENCEPOST_WERROR}>:-Werror> $<$<NOT:$<CONFIG:Debug>>:-O${level}>)
  if(FENCEPOST_SANITIZE STREQUAL "thread")
    set(sanitizer -fsanitize=thread)
  elseif(FENCEPOST_SANITIZE STREQUAL "address")
    set(sanitizer -fsanitize=address,undefined -fno-sanitize-recover=all)
  endif()
  if(sanitizer)
    target_compile_options(${target} PRIVATE ${sanitizer} -g -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE ${sanitizer})
  endif()
endfunction()

# fencepost_sources(VARIABLE DIRECTORY...): the .cpp files directly inside each directory.
function(fencepost_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
