/* Preloaded into adbd, which would otherwise listen on every interface and on vsock. A network
 * namespace does not contain vsock. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Off Android, libbase keeps properties in memory. */
extern int __system_property_set(const char *name, const char *value);

static void property_from(const char *variable, const char *property) {
  const char *value = getenv(variable);
  if (value == NULL) abort();
  __system_property_set(property, value);
  unsetenv(variable);
}

__attribute__((constructor)) static void configure(void) {
  property_from("RIG_LISTEN", "service.adb.listen_addrs");
  property_from("RIG_MODEL", "ro.product.model");
  /* The phone's shells inherit what is left. */
  unsetenv("LD_PRELOAD");
  unsetenv("LD_LIBRARY_PATH");
}

int socket(int family, int type, int protocol) {
  if (family != AF_VSOCK) return syscall(SYS_socket, family, type, protocol);
  errno = EAFNOSUPPORT;
  return -1;
}

/* adbd reads errno after a listen that succeeded, and gives up on a stale value. */
int listen(int fd, int backlog) {
  int result = syscall(SYS_listen, fd, backlog);
  if (result == 0) errno = 0;
  return result;
}
