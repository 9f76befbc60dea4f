// The `main` of a program that has the hooks. The command line's own is renamed there, because it
// shares an object file with the whole checker, and would take the place of GoogleTest's.
extern "C" int fencepost_main(int argc, char** argv);

int main(int argc, char** argv) { return fencepost_main(argc, argv); }
