/* Usage: statistics own|foreign MODULE...
 *
 * Compiles SPIR-V modules on the first Vulkan device. For each it prints a line of tab-separated
 * fields: the path, and then "lacks FEATURE", "error N", or what the driver says of its code as
 * NAME=NUMBER. The path comes before the compiler runs, so a crash leaves it as the last line.
 * Only foreign modules, which were made for another device, are checked for what they need. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define FEATURES(name) {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name}

enum { HEADER_WORDS = 5, OP_CAPABILITY = 2 << 16 | 17, MOST_EXTENSIONS = 1024, MOST_FIGURES = 64 };

static VkPhysicalDeviceFeatures2 v10 = FEATURES(FEATURES_2);
static VkPhysicalDeviceVulkan11Features v11 = FEATURES(VULKAN_1_1_FEATURES);
static VkPhysicalDeviceVulkan12Features v12 = FEATURES(VULKAN_1_2_FEATURES);
static VkPhysicalDeviceVulkan13Features v13 = FEATURES(VULKAN_1_3_FEATURES);
static VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics = FEATURES(SHADER_ATOMIC_FLOAT_FEATURES_EXT);
static VkPhysicalDeviceRayQueryFeaturesKHR rays = FEATURES(RAY_QUERY_FEATURES_KHR);
static VkPhysicalDeviceAccelerationStructureFeaturesKHR structures =
    FEATURES(ACCELERATION_STRUCTURE_FEATURES_KHR);
static VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices = FEATURES(COOPERATIVE_MATRIX_FEATURES_KHR);
static VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables =
    FEATURES(PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR);

static const VkBool32 NEVER = VK_FALSE;

/* The SPIR-V capabilities that some chips lack. */
static const struct {
  uint32_t capability;
  const char *name;
  const VkBool32 *is_offered;
} OPTIONAL[] = {
    {10, "shaderFloat64", &v10.features.shaderFloat64},
    {12, "shaderBufferInt64Atomics", &v12.shaderBufferInt64Atomics},
    {4472, "rayQuery", &rays.rayQuery},
    {6022, "the shape of another device's cooperative matrices", &NEVER},
    {6033, "shaderBufferFloat32AtomicAdd", &atomics.shaderBufferFloat32AtomicAdd},
    {6033, "shaderSharedFloat32AtomicAdd", &atomics.shaderSharedFloat32AtomicAdd},
    {6034, "shaderBufferFloat64AtomicAdd", &atomics.shaderBufferFloat64AtomicAdd},
};

static void require(int condition, const char *failure) {
  if (condition) return;
  fprintf(stderr, "statistics: %s\n", failure);
  exit(1);
}

/* With every extension that the device has, and every feature but robust access, which adds code. */
static VkDevice open_device(void) {
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo about = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                .pApplicationInfo = &application};
  VkInstance instance;
  VkPhysicalDevice physical;
  uint32_t count = 1;
  require(vkCreateInstance(&about, NULL, &instance) == VK_SUCCESS, "there is no Vulkan driver");
  require(vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count, "there is no device");

  void *chain[] = {&v10, &v11, &v12, &v13, &atomics, &rays, &structures, &matrices, &executables};
  for (size_t at = 1; at < COUNT(chain); at++) ((VkBaseOutStructure *)chain[at - 1])->pNext = chain[at];
  vkGetPhysicalDeviceFeatures2(physical, &v10);
  v10.features.robustBufferAccess = VK_FALSE;
  v13.robustImageAccess = VK_FALSE;
  require(executables.pipelineExecutableInfo, "the driver gives no statistics");

  static VkExtensionProperties extensions[MOST_EXTENSIONS];
  static const char *names[MOST_EXTENSIONS];
  count = MOST_EXTENSIONS;
  vkEnumerateDeviceExtensionProperties(physical, NULL, &count, extensions);
  for (uint32_t at = 0; at < count; at++) names[at] = extensions[at].extensionName;

  float priority = 1;
  VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                   .queueCount = 1, .pQueuePriorities = &priority};
  VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &v10,
                             .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                             .enabledExtensionCount = count, .ppEnabledExtensionNames = names};
  VkDevice device;
  require(vkCreateDevice(physical, &info, NULL, &device) == VK_SUCCESS, "the device does not open");
  return device;
}

/* That of Tuff's kernels on a GPU: one uniform buffer. */
static VkPipelineLayout make_layout(VkDevice device) {
  VkDescriptorSetLayoutBinding arguments = {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1,
                                            VK_SHADER_STAGE_COMPUTE_BIT, NULL};
  VkDescriptorSetLayoutCreateInfo bindings = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &arguments};
  VkDescriptorSetLayout set;
  VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                     .setLayoutCount = 1, .pSetLayouts = &set};
  VkPipelineLayout layout;
  require(vkCreateDescriptorSetLayout(device, &bindings, NULL, &set) == VK_SUCCESS &&
              vkCreatePipelineLayout(device, &info, NULL, &layout) == VK_SUCCESS,
          "the driver refuses the layout");
  return layout;
}

static uint32_t *read_module(const char *path, size_t *bytes) {
  FILE *file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, "a module cannot be opened");
  *bytes = (size_t)ftell(file);
  rewind(file);
  uint32_t *words = malloc(*bytes);
  require(words && fread(words, 1, *bytes, file) == *bytes, "a module cannot be read");
  fclose(file);
  return words;
}

static const char *missing_feature(const uint32_t *words, size_t count) {
  for (size_t at = HEADER_WORDS; at + 1 < count && words[at] == OP_CAPABILITY; at += 2)
    for (size_t row = 0; row < COUNT(OPTIONAL); row++)
      if (OPTIONAL[row].capability == words[at + 1] && !*OPTIONAL[row].is_offered)
        return OPTIONAL[row].name;
  return NULL;
}

static void print_figures(VkDevice device, VkPipeline pipeline) {
  PFN_vkGetPipelineExecutableStatisticsKHR get = (PFN_vkGetPipelineExecutableStatisticsKHR)
      vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR");
  VkPipelineExecutableInfoKHR first = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                       .pipeline = pipeline};
  VkPipelineExecutableStatisticKHR figures[MOST_FIGURES];
  uint32_t count = MOST_FIGURES;
  for (uint32_t at = 0; at < count; at++)
    figures[at] = (VkPipelineExecutableStatisticKHR){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
  require(get(device, &first, &count, figures) >= 0, "the driver gives no statistics");
  for (uint32_t at = 0; at < count; at++)
    if (figures[at].format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
      printf("\t%s=%" PRIu64, figures[at].name, figures[at].value.u64);
}

static void compile(VkDevice device, VkPipelineLayout layout, const uint32_t *words, size_t bytes) {
  VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                   .codeSize = bytes, .pCode = words};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
      .layout = layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  VkResult result = vkCreateShaderModule(device, &code, NULL, &info.stage.module);
  if (result == VK_SUCCESS)
    result = vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
  if (result == VK_SUCCESS) print_figures(device, pipeline);
  else printf("\terror %d", (int)result);
  vkDestroyPipeline(device, pipeline, NULL);
  vkDestroyShaderModule(device, info.stage.module, NULL);
}

int main(int count, char **paths) {
  require(count > 1, "usage: statistics own|foreign MODULE...");
  VkDevice device = open_device();
  VkPipelineLayout layout = make_layout(device);
  for (int at = 2; at < count; at++) {
    printf("%s", paths[at]);
    fflush(stdout);
    size_t bytes;
    uint32_t *words = read_module(paths[at], &bytes);
    const char *missing = strcmp(paths[1], "own") ? missing_feature(words, bytes / 4) : NULL;
    if (missing) printf("\tlacks %s", missing);
    else compile(device, layout, words, bytes);
    printf("\n");
    free(words);
  }
  return 0;
}
