/* A program that a build runs. It prints, or writes the file that it is given. */
#include <stdio.h>

int main(int argc, char** argv) {
  FILE* const out = argc > 1 ? fopen(argv[1], "w") : stdout;
  fprintf(out, "#define SIZE %d\n", (int)sizeof(long));
  return 0;
}
