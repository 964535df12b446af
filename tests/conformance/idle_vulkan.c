/* Stands in front of Vulkan's loader, for AMD's driver with no hardware. That compiles shaders, but has no queue and no
 * memory. So here memory is the host's, no command reaches the driver, and every submission is done at once. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void (*Function)(void);
typedef Function (*Lookup)(void *object, const char *name);

/* These start as Vulkan's structures do. */
typedef struct { int type; void *next; uint32_t flags; uint64_t size; } BufferInfo;
typedef struct { int type; void *next; uint64_t value; } ValueInfo;
typedef struct { uint64_t size, alignment; uint32_t types; } Needs;
typedef struct {
    uint32_t type_count;
    struct { uint32_t flags, heap; } types[32];
    uint32_t heap_count;
    struct { uint64_t size; uint32_t flags; } heaps[16];
} Memory;

static Lookup real_device_lookup;

/* A buffer's handle is its size, and that of memory is its address. */
static int create_buffer(void *device, const BufferInfo *info, void *allocator, uint64_t *buffer) {
    *buffer = info->size;
    return 0;
}

static void needs_of(void *device, uint64_t buffer, Needs *needs) { *needs = (Needs){buffer, 256, 1}; }

static int allocate(void *device, const ValueInfo *size, void *allocator, void **memory) {
    return (*memory = calloc(size->value, 1)) == NULL ? -2 : 0;
}

static void release(void *device, void *memory, void *allocator) { free(memory); }

static int map(void *device, void *memory, uint64_t offset, uint64_t size, uint32_t flags, void **pointer) {
    *pointer = memory;
    return 0;
}

static uint64_t address_of(void *device, const ValueInfo *buffer) {
    static _Atomic uint64_t next = 1 << 20;
    return (next += buffer->value) - buffer->value;
}

static void describe_memory(void *gpu, Memory *memory) { *memory = (Memory){1, {{0xf, 0}}, 1, {{8ull << 30, 1}}}; }

static int all_done(void *device, uint64_t semaphore, uint64_t *value) {
    *value = UINT64_MAX;
    return 0;
}

static int nothing(void) { return 0; }

static Function device_function(void *device, const char *name) {
    static const struct { const char *start; Function function; } own[] = {
        {"vkCreateBuffer", (Function)create_buffer},
        {"vkGetBufferMemoryRequirements", (Function)needs_of},
        {"vkAllocateMemory", (Function)allocate},
        {"vkFreeMemory", (Function)release},
        {"vkMapMemory", (Function)map},
        {"vkGetBufferDeviceAddress", (Function)address_of},
        {"vkGetSemaphoreCounterValue", (Function)all_done},
        {"vkBindBufferMemory", (Function)nothing},
        {"vkDestroyBuffer", (Function)nothing},
        {"vkCmd", (Function)nothing},
        {"vkBeginCommandBuffer", (Function)nothing},
        {"vkEndCommandBuffer", (Function)nothing},
        {"vkCreateSemaphore", (Function)nothing},
        {"vkWaitSemaphores", (Function)nothing},
        {"vkQueueSubmit", (Function)nothing},
    };
    for (size_t index = 0; index < sizeof own / sizeof *own; index++) {
        if (strncmp(name, own[index].start, strlen(own[index].start)) == 0) return own[index].function;
    }
    return real_device_lookup(device, name);
}

Function vkGetInstanceProcAddr(void *instance, const char *name) {
    Lookup real = (Lookup)dlsym(dlopen(LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr");
    if (strcmp(name, "vkGetPhysicalDeviceMemoryProperties") == 0) return (Function)describe_memory;
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) return real(instance, name);
    real_device_lookup = (Lookup)real(instance, name);
    return (Function)device_function;
}
