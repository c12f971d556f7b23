// Add this file and devbench.h to the app's target. See docs/ios.md.
#include "devbench.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void devbench_begin(void) {
  // The paths of resources and result files are relative to the data container.
  if (chdir(getenv("HOME")) != 0) abort();
  unlink("tmp/BENCH_LOG");
  if (!freopen("tmp/BENCH_LOG", "w", stdout)) abort();
  dup2(fileno(stdout), fileno(stderr));
  setvbuf(stdout, NULL, _IOLBF, 0);  // So that a crash loses no line.
}

void devbench_end(int status) {
  fflush(NULL);
  // Written aside and renamed, so that devbench never reads half of it.
  FILE *done = fopen("tmp/BENCH_DONE.partial", "w");
  if (!done) abort();
  fprintf(done, "exit %d\n", status);
  fclose(done);
  rename("tmp/BENCH_DONE.partial", "tmp/BENCH_DONE");
  exit(status);
}
