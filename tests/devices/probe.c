// Does what its arguments say, in order. With -DAPP it is an app, by the lines of examples/ios.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef APP
#include "devbench.h"
#else
#define devbench_begin()
#define devbench_end exit
#endif

int main(int argc, char **argv) {
  devbench_begin();
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("build %d\n", BUILD);
  for (int i = 1; i < argc; i++) {
    const char *word = argv[i];
    if (!strcmp(word, "exit")) devbench_end(atoi(argv[++i]));
    else if (!strcmp(word, "crash")) raise(SIGSEGV);
    else if (!strcmp(word, "hang")) sleep(300);
    else if (!strcmp(word, "env")) printf("[%s]\n", getenv(argv[++i]));
    else if (!strcmp(word, "read")) {
      FILE *file = fopen(argv[++i], "r");
      for (int c; (c = fgetc(file)) != EOF;) putchar(c);
    } else if (!strcmp(word, "write")) {
      FILE *file = fopen(argv[++i], "w");
      fputs(argv[++i], file);
      fclose(file);
    } else printf("[%s]\n", word);
  }
  devbench_end(0);
}
