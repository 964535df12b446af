/*
 * Stands before Intel's loader and lets one thread at a time into the calls that its event checker watches. The checker
 * keeps its graph with no lock, so two threads that append to different lists, which Level Zero allows, corrupt it.
 * All other functions are found in the loader, which this library links to.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* On x86-64 this passes on the arguments of any function with up to twelve integers and pointers. */
typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l

#define LOCKED(name)                                          \
  int name(PARAMETERS) {                                      \
    int (*loaders)(PARAMETERS) = dlsym(RTLD_NEXT, #name);     \
    pthread_mutex_lock(&lock);                                \
    int result = loaders(a, b, c, d, e, f, g, h, i, j, k, l); \
    pthread_mutex_unlock(&lock);                              \
    return result;                                            \
  }

LOCKED(zeCommandListAppendBarrier)
LOCKED(zeCommandListAppendEventReset)
LOCKED(zeCommandListAppendLaunchKernel)
LOCKED(zeCommandListAppendMemoryCopy)
LOCKED(zeCommandListAppendMemoryCopyRegion)
LOCKED(zeCommandListAppendMemoryFill)
LOCKED(zeCommandListAppendSignalEvent)
LOCKED(zeCommandListAppendWaitOnEvents)
LOCKED(zeCommandListAppendWriteGlobalTimestamp)
LOCKED(zeCommandListImmediateAppendCommandListsExp)
LOCKED(zeEventCreate)
LOCKED(zeEventDestroy)
LOCKED(zeEventHostReset)
LOCKED(zeEventHostSignal)
