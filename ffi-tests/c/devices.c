// Listing and choosing devices. These cases also run where there is no Vulkan driver.

#include <link.h>

#include "check.h"

static tuff_device_info device_of(tuff_context chosen) {
  tuff_device_info info = {.size = sizeof info};
  OK(tuff_context_describe(chosen, &info));
  return info;
}

static tuff_device_info listed(uint64_t index) {
  tuff_device_info info = {.size = sizeof info};
  OK(tuff_device_describe(index, &info));
  return info;
}

static uint64_t device_count(void) {
  uint64_t count;
  OK(tuff_device_count(&count));
  return count;
}

BARE_CASE(version_is_the_headers) {
  CHECK(tuff_version() ==
        TUFF_VERSION_MAJOR * 1000000 + TUFF_VERSION_MINOR * 1000 + TUFF_VERSION_PATCH);
}

CASE(context_is_on_the_device_that_was_named) {
  if (strcmp(device, "auto")) CHECK(!strncmp(device_of(context).name, device, strlen(device)));
  EXPECT(plus(F32(1, 2, 3), 1), 2, 3, 4);
}

BARE_CASE(every_listed_device_computes) {
  CHECK(!strcmp(listed(0).name, "cpu") && !listed(0).is_gpu);
  for (uint64_t i = 0; i < device_count(); i++) {
    context = tuff_context_create(listed(i).name);
    CHECK(*listed(i).description);
    CHECK(!strcmp(device_of(context).description, listed(i).description));
    EXPECT(tuff_sum(F32(1, 2, 3)), 6);
    OK(tuff_release(context));
  }
  tuff_device_info info = {.size = sizeof info};
  FAILS(tuff_device_describe(device_count(), &info), TUFF_ERROR_INVALID_ARGUMENT, "device");
}

BARE_CASE(auto_takes_a_gpu_or_else_the_cpu) {
  unsetenv("TUFF_DEVICE");
  tuff_device_info best = listed(device_count() > 1 && listed(1).is_gpu);
  CHECK(!strcmp(device_of(tuff_context_create("auto")).name, best.name));
  CHECK(!strcmp(device_of(tuff_context_create(NULL)).name, best.name));
}

BARE_CASE(without_a_driver_there_is_only_the_cpu) {
  unsetenv("TUFF_DEVICE");
  setenv("VK_ICD_FILENAMES", "no-such-driver.json", 1);
  setenv("VK_DRIVER_FILES", "no-such-driver.json", 1);
  CHECK(device_count() == 1);
  REFUSED(tuff_context_create("vulkan"), TUFF_ERROR_UNSUPPORTED, "Vulkan");
  context = tuff_context_create("auto");
  CHECK(!strcmp(device_of(context).name, "cpu"));
  EXPECT(tuff_sum(F32(1, 2, 3)), 6);
}

BARE_CASE(environment_overrides_auto_alone) {
  tuff_device_info last = listed(device_count() - 1);
  setenv("TUFF_DEVICE", last.name, 1);
  CHECK(!strcmp(device_of(tuff_context_create("auto")).name, last.name));
  CHECK(!strcmp(device_of(tuff_context_create("cpu")).name, "cpu"));
  setenv("TUFF_DEVICE", "abacus", 1);
  REFUSED(tuff_context_create(NULL), TUFF_ERROR_INVALID_ARGUMENT, "TUFF_DEVICE");
}

BARE_CASE(unknown_device_is_named) {
  REFUSED(tuff_context_create("abacus"), TUFF_ERROR_INVALID_ARGUMENT, "abacus");
  CHECK(tuff_context_create("vulkan:99") == 0 && strcasestr(tuff_last_error(), "vulkan"));
}

static int is_validation_layer(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  return strstr(library->dlpi_name, "VkLayer_khronos_validation") != NULL;
}

// A loader that cannot find the layer says nothing, and every case would pass unchecked.
CASE(validation_layer_is_loaded_if_asked_for) {
  const char *layers = getenv("VK_INSTANCE_LAYERS");
  bool asked = layers && strstr(layers, "validation") && !strncmp(device, "vulkan", 6);
  CHECK(!asked || dl_iterate_phdr(is_validation_layer, NULL));
}
