# Decides which of the prelinked checker's symbols a program sees, and which it may replace.
execute_process(COMMAND ${NM} --defined-only --portability --radix=x ${INPUT}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n ]+ [TWVu] [0-9a-f]+" symbols "${symbols}")

# A call that hooks/own_calls.cpp lists goes there, unless the checker defines that name itself.
string(REGEX MATCHALL "fencepost_library_[a-z0-9_]+ T " own_calls "${symbols}")
list(TRANSFORM own_calls REPLACE "fencepost_library_(.*) T " "\\1")
set(renames --redefine-sym=main=fencepost_main)
foreach(name IN LISTS own_calls)
  if(NOT symbols MATCHES "(^|;)${name} ")
    list(APPEND renames --redefine-sym=${name}=fencepost_library_${name})
  endif()
endforeach()

# These are the program's as they stand. Its heap must be ours, and the rest are already weak.
set(heap "malloc|calloc|realloc|free|aligned_alloc|memalign|posix_memalign|strdup|strndup")
list(FILTER symbols EXCLUDE REGEX "^(${heap}|main|_Znwm|_ZnwmSt11align_val_t) |^_ZN9fencepost11from_string")
list(FILTER symbols EXCLUDE REGEX "^_Z.*fencepost.* T |^_ZNK7testing")

# All that are left become local. Of an inline function or a template, the linker would otherwise
# keep one copy for both sides: the user's code could get one without hooks, and ours one with.
list(TRANSFORM symbols REPLACE " .*" "" OUTPUT_VARIABLE names)
list(JOIN names "\n" names)
file(WRITE ${OUTPUT}.symbols "${names}\n")

# A function that stands in for a library's also gets a weak twin. So a program's own definition of
# that name wins in the program, while the checker's calls stay with ours.
list(FILTER symbols INCLUDE REGEX " T | W ")
list(FILTER symbols EXCLUDE REGEX "^(_Z|__clang_).* W ")
list(TRANSFORM symbols REPLACE "^([^ ]+) . (.*)" "--add-symbol=\\1=fencepost_text:0x\\2,weak,function"
     OUTPUT_VARIABLE twins)

# A unique symbol has to become weak before it can become local.
execute_process(COMMAND ${OBJCOPY} --weaken-symbols=${OUTPUT}.symbols ${INPUT} ${OUTPUT}
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --localize-symbols=${OUTPUT}.symbols ${twins} ${renames}
                        ${OUTPUT} COMMAND_ERROR_IS_FATAL ANY)
