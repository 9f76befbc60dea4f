// fencepost-cpu-time FILE COMMAND...
//
// Runs the command, and writes three numbers to the file: the CPU seconds of its own process, those
// of that process and its children together, and the largest resident size of any of them in KiB.
// The shell's `time` is too coarse for a run of milliseconds, and cannot leave the children out.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { cannot_measure = 125, cannot_run = 127, by_signal = 128 };

static int give_up(const char* what) {
  perror(what);
  return cannot_measure;
}

static double seconds_in(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char** arguments) {
  if (count < 3) {
    fputs("usage: fencepost-cpu-time FILE COMMAND...\n", stderr);
    return cannot_measure;
  }
  const pid_t child = fork();
  if (child < 0) return give_up("fork");
  if (child == 0) {
    execvp(arguments[2], arguments + 2);
    perror(arguments[2]);
    _exit(cannot_run);
  }
  // A process that has ended keeps its clock until it is reaped.
  siginfo_t ended;
  clockid_t own_clock;
  struct timespec own;
  if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT) != 0 ||
      clock_getcpuclockid(child, &own_clock) != 0 || clock_gettime(own_clock, &own) != 0) {
    return give_up("cannot read the command's clock");
  }
  int status;
  struct rusage all;
  if (wait4(child, &status, 0, &all) != child) return give_up("wait4");
  FILE* const out = fopen(arguments[1], "w");
  if (out == NULL) return give_up(arguments[1]);
  fprintf(out, "%.6f %.6f %ld\n", (double)own.tv_sec + (double)own.tv_nsec / 1e9,
          seconds_in(all.ru_utime) + seconds_in(all.ru_stime), all.ru_maxrss);
  if (fclose(out) != 0) return give_up(arguments[1]);
  return WIFEXITED(status) ? WEXITSTATUS(status) : by_signal + WTERMSIG(status);
}
