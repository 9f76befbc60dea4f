// Includes the header, as a runtime's launcher might, though the table is made in runtime.cpp.
#include <fencepost/inspection.hpp>

void run_runtime(std::string_view mode);

int main(int argc, char** argv) { run_runtime(argc > 1 ? argv[1] : ""); }
