// The `main` of a program that has the hooks. The command line's own is renamed there, because it
// shares an object file with the whole checker, and would take the place of GoogleTest's.
extern "C" int fencepost_main(int argc, char** argv);

// So that the start of a program that the wrappers linked can tell this main from a user's.
extern "C" const bool fencepost_supplies_main = true;

int main(int argc, char** argv) { return fencepost_main(argc, argv); }
