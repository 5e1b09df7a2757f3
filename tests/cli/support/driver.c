// A Vulkan driver that forwards to $REAL_DRIVER, and adds a byte to $MODULE_LOG for each module.
// On a module that multiplies it goes wrong as it was built to:
// -DSOUND, -DMISCOMPILES, -DCRASHES or -DNEVER_SIGNALS.
// With -DWATCHES it takes no module until it has a second, and aborts if two are waited for at once.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADER_WORDS = 5, OP_I_SUB = 130, OP_I_MUL = 132 };

typedef struct {
  int type;
  const void *next;
  uint32_t flags;
  size_t bytes;
  uint32_t *words;
} ModuleInfo;

static void *(*real_device_proc)(void *, const char *);
static int (*real_create_module)(void *, const ModuleInfo *, const void *, void *);
static int (*real_wait)(void *, uint32_t, const void *, uint32_t, uint64_t);
static int multiplies;

static void *real(const char *name) {
  return dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_NOW), name);
}

static int create_module(void *device, const ModuleInfo *info, const void *allocator, void *out) {
  FILE *log = fopen(getenv("MODULE_LOG"), "a");
  fputc('.', log);
  fclose(log);
#ifdef WATCHES
  for (struct stat sent; !stat(getenv("MODULE_LOG"), &sent) && sent.st_size < 2;) usleep(1000);
#endif
  multiplies = 0;
  for (size_t i = HEADER_WORDS; i < info->bytes / 4; i += info->words[i] >> 16) {
    if ((info->words[i] & 0xffff) == OP_I_MUL) {
      multiplies = 1;
#ifdef MISCOMPILES
      info->words[i] += OP_I_SUB - OP_I_MUL;
#endif
    }
  }
  return real_create_module(device, info, allocator, out);
}

static int wait_for(void *device, uint32_t count, const void *fences, uint32_t all, uint64_t time) {
#ifdef CRASHES
  if (multiplies) abort();
#endif
#ifdef NEVER_SIGNALS
  while (multiplies) pause();
#endif
#ifdef WATCHES
  char turn[4096];
  snprintf(turn, sizeof turn, "%s.turn", getenv("MODULE_LOG"));
  if (mkdir(turn, 0700)) abort();
  usleep(50000);
  rmdir(turn);
#endif
  return real_wait(device, count, fences, all, time);
}

static void *device_proc(void *device, const char *name) {
  void *found = real_device_proc(device, name);
  if (!strcmp(name, "vkCreateShaderModule")) return real_create_module = found, create_module;
  if (!strcmp(name, "vkWaitForFences")) return real_wait = found, wait_for;
  return found;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
  void *(*instance_proc)(void *, const char *) = real("vk_icdGetInstanceProcAddr");
  void *found = instance_proc(instance, name);
  if (found && !strcmp(name, "vkGetDeviceProcAddr")) return real_device_proc = found, device_proc;
  return found;
}
