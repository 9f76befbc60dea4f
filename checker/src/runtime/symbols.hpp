// Names code addresses, from the program's debug information.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/checked/operation.hpp>
#include <fencepost/trace.hpp>

namespace fencepost::detail {

// For a code address, the innermost inlined frame outside the standard library and the seam.
source_place describe(place where);

// The same for the running thread, looking up its whole stack. Slow.
source_place describe_caller();

// Those of the functions there, inlined or not, that are the user's; innermost first.
const std::vector<source_place>& users_frames_at(std::uintptr_t return_address);

// Whether it belongs to the standard library, GoogleTest, the seam or the checker.
bool is_library_file(std::string_view file);

// Whether describe() would find a line of the user's there.
bool is_users_code(std::uintptr_t return_address);

// Whether the innermost function there, inlined or not, is the standard library's. With no line
// table it is taken to be, since C++ promises less of its locks than POSIX does.
bool is_library_code(std::uintptr_t return_address);
// Whether the code is part of the standard library's latch, barrier, semaphore or stop token.
bool is_in_library_object(std::uintptr_t return_address);

// These two name a function as "queue::pop". It may have been inlined. The second finds the one
// that describe() would.
bool is_in_function(std::uintptr_t return_address, std::string_view name);
std::string function_holding(std::uintptr_t return_address);

// "queue.cpp:12", or without a line table the function or the file that holds the address.
std::string name_code(std::uintptr_t return_address);

// "counter" or "table+16", or nothing if the address lies in no global.
std::string name_of_global(const void* address);

// A code address with the program's load address taken off, so that it is the same in every run.
std::uintptr_t offset_in_program(std::uintptr_t address);

// Reads as much debug information now as is worth it, so that this many searches, which will be
// forked, need not each do so.
void load_symbols(std::size_t searches);

std::string demangle(const char* symbol);

}  // namespace fencepost::detail
