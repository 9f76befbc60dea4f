// How a C program in programs/ becomes a model.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// The model is named for `file`: programs/ring.c becomes programs.ring.
void add_program(const char* file, int threads, void (*set_up)(void), void (*thread)(int),
                 void (*finish)(void));

#ifdef __cplusplus
}
#endif
