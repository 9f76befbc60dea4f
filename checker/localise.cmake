# Makes the checker's copies of inline functions and templates local. The linker would otherwise keep
# one copy of each for both sides: the user's code could get one without hooks, and ours one with.
execute_process(COMMAND ${NM} --defined-only --portability ${INPUT}
                OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n ]+ [WVu] " shared "${symbols}")
list(TRANSFORM shared REPLACE " . $" "")
# operator new and from_string are weak, yet meant for the program.
list(FILTER shared EXCLUDE REGEX "^_Znwm$|^_ZnwmSt11align_val_t$|^_ZN9fencepost11from_string")
list(JOIN shared "\n" shared)
file(WRITE ${OUTPUT}.symbols "${shared}\n")
# A unique symbol has to become weak before it can become local. A program may bring its own main.
execute_process(COMMAND ${OBJCOPY} --weaken-symbols=${OUTPUT}.symbols --weaken-symbol=main
                        ${INPUT} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${OBJCOPY} --localize-symbols=${OUTPUT}.symbols ${INPUT} ${OUTPUT}
                COMMAND_ERROR_IS_FATAL ANY)
