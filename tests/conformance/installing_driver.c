/* Stands in for both Intel's loader and its GPU driver. It installs a handler for SIGSEGV, and says what became of it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define UNINITIALIZED 0x78000001

static void on_fault(int signal, siginfo_t *info, void *context) { _exit(99); }

int zeGetGlobalProcAddrTable(int version, void *table) { return UNINITIALIZED; }

int zeInit(int flags) {
  int (*systems_own)(int, const struct sigaction *, struct sigaction *) = dlsym(RTLD_DEFAULT, "sigaction");
  struct sigaction own = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, before, real;
  sigaction(SIGSEGV, &own, &before);
  systems_own(SIGSEGV, NULL, &real);
  sigaction(SIGSEGV, &before, NULL);
  puts(real.sa_sigaction == on_fault ? "the driver's handler came first" : "the driver's handler was held back");
  fflush(stdout);
  return UNINITIALIZED;
}
