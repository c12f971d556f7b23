/* Linked into a test program, this logs its crash as bionic and crash_dump do on Android 14. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void say(int pid, const char *tag, const char *format, ...) {
  struct timespec now;
  va_list values;
  FILE *log = fopen("/rig/log", "a");
  clock_gettime(CLOCK_REALTIME, &now);
  fprintf(log, "%ld.%06ld 06-16 18:39:59.247 %5d %5d F %-8s: ", (long)now.tv_sec,
          now.tv_nsec / 1000, pid, pid, tag);
  va_start(values, format);
  vfprintf(log, format, values);
  va_end(values);
  fputc('\n', log);
  fclose(log);
}

static void report(int number) {
  void *calls[64];
  int count = backtrace(calls, 64), pid = getpid(), dumper = pid + 1;
  const char *name = program_invocation_short_name;
  say(pid, "libc", "Fatal signal %d (SIG%s), code 1, fault addr 0x0 in tid %d (%s), pid %d (%s)",
      number, sigabbrev_np(number), pid, name, pid, name);
  say(dumper, "DEBUG", "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***");
  say(dumper, "DEBUG", "Build fingerprint: 'google/shiba/shiba:14/UD1A/1:user/release-keys'");
  say(dumper, "DEBUG", "pid: %d, tid: %d, name: %s  >>> %s <<<", pid, pid, name,
      program_invocation_name);
  say(dumper, "DEBUG", "uid: 2000");
  say(dumper, "DEBUG", "signal %d (SIG%s), code 1, fault addr 0x0000000000000000", number,
      sigabbrev_np(number));
  say(dumper, "DEBUG", "    x0  0000000000000009  x1  0000007ffc3121dc  x2  0000000000000001");
  say(dumper, "DEBUG", "backtrace:");
  /* The first two are this handler and the kernel's trampoline. */
  for (int n = 2; n < count; n++) {
    Dl_info place;
    char file[4096] = "", symbol[512] = "";
    char *call = (char *)calls[n] - (n > 2);
    dladdr(call, &place);
    if (strcmp(place.dli_fname, program_invocation_name) != 0)
      strcpy(file, place.dli_fname);
    else if (readlink("/proc/self/exe", file, sizeof file - 1) < 0)
      break;
    /* SELinux does not let crash_dump open the shell's files. */
    if (place.dli_sname && strstr(file, "/data/local/tmp/") != file)
      snprintf(symbol, sizeof symbol, " (%s+%td)", place.dli_sname, call - (char *)place.dli_saddr);
    say(dumper, "DEBUG", "      #%02d pc %016tx  %s%s", n - 2, call - (char *)place.dli_fbase, file,
        symbol);
  }
  signal(number, SIG_DFL);
  raise(number);
}

__attribute__((constructor)) static void install(void) {
  signal(SIGSEGV, report);
  signal(SIGABRT, report);
}
