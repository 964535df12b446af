/* A Level Zero program that knows nothing of Zonda. It runs the kernel "scale" of the module that it is given. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                        \
  do {                                                     \
    ze_result_t result = call;                             \
    if (result != ZE_RESULT_SUCCESS) {                     \
      printf("%s gave %#x\n", #call, (unsigned)result);    \
      exit(1);                                             \
    }                                                      \
  } while (0)

enum { COUNT = 8 };

int main(int argc, char **argv) {
  static uint8_t spirv[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  size_t spirv_size = fread(spirv, 1, sizeof spirv, file);
  fclose(file);

  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_device_handle_t device;
  ze_context_handle_t context;
  ze_init_driver_type_desc_t wanted = {ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, NULL, ZE_INIT_DRIVER_TYPE_FLAG_GPU};
  CHECK(zeInitDrivers(&one, &driver, &wanted));
  CHECK(zeDeviceGet(driver, &one, &device));
  CHECK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));

  void *data;
  const char *why = "";
  ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  if (zeMemAllocDevice(context, &on_device, 0, 0, device, &data) != ZE_RESULT_ERROR_UNSUPPORTED_SIZE) return 3;
  CHECK(zeDriverGetLastErrorDescription(driver, &why));
  printf("refused: '%s'\n", why);

  int values[COUNT] = {0, 1, 2, 3, 4, 5, 6, 7}, amount = 1;
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  ze_module_desc_t source = {ZE_STRUCTURE_TYPE_MODULE_DESC, NULL, ZE_MODULE_FORMAT_IL_SPIRV, spirv_size, spirv};
  CHECK(zeMemAllocDevice(context, &on_device, sizeof values, 0, device, &data));
  CHECK(zeModuleCreate(context, device, &source, &module, NULL));
  CHECK(zeKernelCreate(module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, NULL, 0, "scale"}, &kernel));
  CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof data, &data));
  CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof amount, &amount));
  CHECK(zeKernelSetGroupSize(kernel, COUNT / 2, 1, 1));

  ze_command_list_handle_t list;
  ze_command_queue_handle_t queue;
  CHECK(zeCommandListCreate(context, device, &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC}, &list));
  CHECK(zeCommandListAppendMemoryCopy(list, data, values, sizeof values, NULL, 0, NULL));
  CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  CHECK(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){2, 1, 1}, NULL, 0, NULL));
  CHECK(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  CHECK(zeCommandListAppendMemoryCopy(list, values, data, sizeof values, NULL, 0, NULL));
  CHECK(zeCommandListClose(list));
  CHECK(zeCommandQueueCreate(context, device, &(ze_command_queue_desc_t){ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC}, &queue));
  CHECK(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
  CHECK(zeCommandQueueSynchronize(queue, UINT64_MAX));
  for (int i = 0; i < COUNT; i++) printf("%d%c", values[i], i + 1 < COUNT ? ' ' : '\n');

  CHECK(zeCommandQueueDestroy(queue));
  CHECK(zeCommandListDestroy(list));
  CHECK(zeKernelDestroy(kernel));
  CHECK(zeModuleDestroy(module));
  CHECK(zeMemFree(context, data));
  CHECK(zeContextDestroy(context));
  return 0;
}
