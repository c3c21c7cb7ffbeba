// Tuff on the host's Vulkan device, with its buffers, images, semaphores and command buffers. The
// conventions of tuff.h hold. Generated from src/capi/ by `make header`; do not edit.
//
// Contexts. Each function that takes a context or an array works on any Vulkan context, whoever
// made its device, and fails with TUFF_ERROR_UNSUPPORTED on the CPU.
//
// Vulkan's handles. Tuff refuses a null one, and cannot check others: each is valid, belongs to the
// context's device, and lasts until the work that uses it is done. A buffer or an image belongs to
// the context's queue family, or is shared concurrently with it.
//
// Order. Tuff submits to one queue, and only within its calls. Sharing that queue does not order
// the host's work and Tuff's. To put the host's first, use tuff_vulkan_wait or wait until it has
// ended. To put Tuff's first, use tuff_vulkan_signal or tuff_context_sync.
//
// Faults. A call that does not wait reports only those faults of kernels that Tuff has already
// seen. tuff_verify waits for the rest.

#ifndef TUFF_VULKAN_H
#define TUFF_VULKAN_H

#include <vulkan/vulkan_core.h>
#include "tuff.h"

#ifdef __cplusplus
extern "C" {
#endif

// =================================================================================================
// The host's Vulkan device, buffers and semaphores.
// =================================================================================================

// Enough bytes for the `room` of `tuff_vulkan_add_features` in every version, if the host enables
// up to 512 extensions of its own.
#define TUFF_VULKAN_ROOM_BYTES 8192

// A feature or a device extension that Tuff wants.
typedef struct tuff_vulkan_feature {
  uint64_t size;
  // As the specification spells it: "shaderInt64", "VK_EXT_shader_atomic_float".
  char name[256];
  uint32_t is_extension;
  // Without an optional one, Tuff is slower, or refuses only the operations that need it.
  uint32_t is_required;
} tuff_vulkan_feature;

// Takes or gives up the lock of a queue.
typedef void (*tuff_vulkan_queue_callback)(void *payload);

// A device, and one of its queues.
typedef struct tuff_vulkan_device {
  uint64_t size;
  // NULL for that of the system's loader.
  PFN_vkGetInstanceProcAddr get_instance_proc_addr;
  // Made with an apiVersion of 1.2 or more.
  VkInstance instance;
  VkPhysicalDevice physical_device;
  VkDevice device;
  // Tuff uses only the features and extensions that this enables. Its queues are not read.
  const VkDeviceCreateInfo *device_info;
  VkQueue queue;
  // The queue's family, which must support compute.
  uint64_t queue_family;
  // Called on one thread, before and after each vkQueueSubmit of Tuff's. Both are NULL if no
  // other thread uses the queue. Unlike other callbacks they run while the context is locked, so
  // neither they nor any other holder of the queue's lock may call Tuff, except to release a
  // handle.
  tuff_vulkan_queue_callback lock_queue;
  tuff_vulkan_queue_callback unlock_queue;
  void *payload;
  // Tells the host that it may destroy the device; see `tuff_vulkan_context_create`.
  tuff_destructor destroy;
} tuff_vulkan_device;

// An array's elements in a VkBuffer of Tuff's.
typedef uint64_t tuff_vulkan_buffer;

typedef struct tuff_vulkan_buffer_info {
  uint64_t size;
  // For storage, uniform, vertex, index and indirect use, as a transfer's source, and by
  // address. It belongs to the context's queue family, and other arrays may lie in it.
  VkBuffer buffer;
  // A multiple of 256.
  uint64_t offset;
  uint64_t bytes;
  // The device address of the first element.
  uint64_t address;
} tuff_vulkan_buffer_info;

// Counts the features and extensions that Tuff wants. Later versions may want more optional ones.
tuff_status tuff_vulkan_feature_count(uint64_t *out);

// Describes one of them, by its number.
tuff_status tuff_vulkan_feature_describe(uint64_t index, struct tuff_vulkan_feature *out);

// Adds to `info`, for vkCreateDevice, the features and extensions that Tuff requires and, if
// `optional` is not 0, the others that the physical device has. Of `device` it reads only
// `get_instance_proc_addr`, `instance` and `physical_device`.
//
// It turns features on in the structures of the pNext chain, and puts what `info` lacks in `room`,
// which has `bytes` and must last as long as `info` is used. If it fails, as when the physical
// device lacks a required feature, nothing has changed.
tuff_status tuff_vulkan_add_features(const struct tuff_vulkan_device *device,
                                     VkDeviceCreateInfo *info,
                                     uint32_t optional,
                                     void *room,
                                     uint64_t bytes);

// Makes a context on the host's device and queue. Tuff never destroys what it borrows.
//
// The host may destroy the device once `destroy` has been called: after the context is released,
// its work has ended, its objects are destroyed and every release callback has run. That is before
// `tuff_release` returns if `tuff_context_sync` came last and no other call is running; otherwise
// it may be later, on a thread of Tuff's. If this call fails, it is before it returns.
tuff_context tuff_vulkan_context_create(const struct tuff_vulkan_device *device,
                                        const tuff_context_options *options);

// Gives the device and the queue of any Vulkan context, for the host to make buffers and
// semaphores on. It submits to the queue only between `lock_queue` and `unlock_queue`.
// `device_info` has the features that Tuff uses, and `destroy` is NULL.
//
// All of it lasts until the context is released, and through the release callbacks of its wrapped
// buffers. The host destroys its own objects by then.
tuff_status tuff_vulkan_context_describe(tuff_context context, struct tuff_vulkan_device *out);

// An array of rank 1 that reads `count` elements of `buffer` where they are, with no copy.
// `offset` is a multiple of their size (of 16, for full speed), and a bool is 0 or 1. The buffer
// has the usages STORAGE_BUFFER, SHADER_DEVICE_ADDRESS and TRANSFER_SRC. Tuff never writes to it.
//
// Tuff calls `release` once no array, unevaluated result, derivative history or object needs the
// elements and it has seen the device finish with them, as `tuff_context_flush` and
// `tuff_context_sync` do; or else before the device's `destroy`. The host may then destroy the
// buffer. It may write to the range then, or sooner in work that waits for a `tuff_vulkan_signal`
// that follows `tuff_unwrap`.
tuff_array tuff_vulkan_wrap(tuff_context context,
                            tuff_dtype dtype,
                            VkBuffer buffer,
                            uint64_t offset,
                            uint64_t count,
                            void *payload,
                            tuff_destructor release);

// Computes an array if need be, and has the device copy its elements, row-major, to the start of
// the `bytes` of `buffer` from `offset` on. It does not wait. The buffer has the usage
// TRANSFER_DST, and lasts until the copy is done. `tuff_vulkan_export` saves the copy.
tuff_status tuff_vulkan_eval_into(tuff_array array,
                                  VkBuffer buffer,
                                  uint64_t offset,
                                  uint64_t bytes);

// Computes an array if need be, and lends the memory of its elements, row-major, for the host to
// read. It does not wait. The memory stays as it is, whatever is released or reset, until this
// handle or the context is released. Release the handle once the host's work on it is done, or
// after a `tuff_vulkan_wait` for that work.
tuff_vulkan_buffer tuff_vulkan_export(tuff_array array);

// Says where an export's elements are.
tuff_status tuff_vulkan_buffer_describe(tuff_vulkan_buffer buffer,
                                        struct tuff_vulkan_buffer_info *out);

// Makes all that is evaluated from now on wait, on the device, until a timeline semaphore reaches
// `value`. It submits what came before, and does not block. The signal may come later, but not
// from the context's own queue; until it does, reading and `tuff_context_sync` block.
tuff_status tuff_vulkan_wait(tuff_context context, VkSemaphore semaphore, uint64_t value);

// Submits all that has been evaluated, and has the device set a timeline semaphore to `value` when
// that is done. It does not block, and computes nothing: evaluate or export first.
tuff_status tuff_vulkan_signal(tuff_context context, VkSemaphore semaphore, uint64_t value);

// =================================================================================================
// The host's images. Each is an array of floats of shape (height, width, channels), in the order
// red, green, blue, alpha, whatever the format's. UNORM is 0 to 1, and SRGB the linear value;
// writing either clamps, rounds to the nearest level, and takes NaN as 0.
// =================================================================================================

// All of one mip level and layer of a 2D colour image with one sample. Tuff reads it by a copy,
// which needs the usage TRANSFER_SRC, and writes it by one, which needs TRANSFER_DST.
typedef struct tuff_vulkan_image {
  uint64_t size;
  VkImage image;
  // A VkFormat: R8, R8G8, R8G8B8A8 or B8G8R8A8, as UNORM or SRGB; or R, RG or RGBA with 16 or 32
  // bits a channel, as SFLOAT. Any other is TUFF_ERROR_UNSUPPORTED.
  uint64_t format;
  // Those of the mip level.
  uint64_t width;
  uint64_t height;
  uint64_t mip_level;
  uint64_t array_layer;
  // The VkImageLayout that it has before Tuff's commands; UNDEFINED will do if it is written.
  uint64_t layout;
  // The one that they leave it in; 0 for the same.
  uint64_t final_layout;
} tuff_vulkan_image;

// An f32 array with what the image holds at this point in Tuff's queue. It does not wait. The copy
// is queued at once, so the host may change the image in work that waits for a later
// `tuff_vulkan_signal`.
tuff_array tuff_vulkan_read_image(tuff_context context, const struct tuff_vulkan_image *image);

// Computes an array of floats if need be, and has the device write it to the image. It does not
// wait. The array has the image's shape, or (height, width) for one channel.
tuff_status tuff_vulkan_eval_into_image(tuff_array array, const struct tuff_vulkan_image *image);

// =================================================================================================
// Functions in the host's own command buffers. Preparing one compiles, allocates and waits.
// Recording it does none of those, and submits nothing.
// =================================================================================================

// The kind of an input or a result that lies in a VkBuffer. That of an image is its VkFormat.
#define TUFF_VULKAN_BUFFER 0

// The kind of an input of one element that each recording gives as a number.
#define TUFF_VULKAN_SCALAR 2147483647

// A function with its kernels, its constants and the memory for its temporaries.
typedef uint64_t tuff_vulkan_prepared;

// An input or a result of one recording. Only the fields of its kind are read.
typedef struct tuff_vulkan_argument {
  // The same for each entry of a list.
  uint64_t size;
  // The elements are packed and row-major from `offset` on, which is a multiple of their size
  // (of 16, for full speed). The buffer has the usages STORAGE_BUFFER and SHADER_DEVICE_ADDRESS
  // and, for a result, TRANSFER_DST.
  VkBuffer buffer;
  uint64_t offset;
  // The room from `offset` on, which the elements must fit; 0 for the rest of the buffer.
  uint64_t bytes;
  // It has the format and the size that were prepared.
  const tuff_vulkan_image *image;
  // An integer type must hold it exactly.
  double scalar;
} tuff_vulkan_argument;

typedef struct tuff_vulkan_prepared_info {
  uint64_t size;
  uint64_t input_count;
  uint64_t output_count;
  // How many each recording has.
  uint64_t dispatches;
} tuff_vulkan_prepared_info;

// Traces a frozen function once more, for inputs with the types and shapes of `examples`, and
// makes it ready to be recorded. An imported function needs no examples. The lists of kinds say
// how each input and result is passed; those beyond a list's end are buffers.
//
// Each float input is traced as a variable. The arrays, textures, meshes and optimisers'
// parameters that the function reads keep the values that they have now. A function that changes
// such an object, or that needs the host midway, is refused with a message that says why: one that
// has an iterate or a solver which asks the host whether to go on, a host function, a print, a
// read of an array, or the qr, eigh or svd of a matrix larger than 4 by 4.
tuff_vulkan_prepared tuff_vulkan_prepare(tuff_frozen frozen,
                                         uint64_t key,
                                         const tuff_array *examples,
                                         uint64_t example_count,
                                         const uint32_t *input_kinds,
                                         uint64_t input_kind_count,
                                         const uint32_t *output_kinds,
                                         uint64_t output_kind_count);

// Records one call into `commands`, which is recording, outside a render pass, for the context's
// queue family. If it fails, nothing has been recorded.
//
// Barriers. The commands begin and end with a full memory barrier, so they see all that came
// earlier on their queue, and all that comes later sees their results, as does the host once it
// has waited. They bind Tuff's own compute pipelines and descriptor set, so bind yours again
// afterwards, with all their sets.
//
// In place. A result may lie where an input of its type and size does, and is then copied there at
// the end. Results do not overlap otherwise. An image that is given twice goes from the `layout`
// of its first entry to the `final_layout` of its last.
//
// Frames in flight. Any number, since a recording carries its own scalars and addresses; it may
// also be submitted again. The recordings of one prepared function share its temporaries, so they
// run on one queue, or semaphores order them.
//
// Lifetimes. Keep the prepared function, its context and the arguments' memory until the commands
// have run for the last time. Tuff does not know when that is, and neither cancels nor splits
// them.
tuff_status tuff_vulkan_record(tuff_vulkan_prepared prepared,
                               VkCommandBuffer commands,
                               const struct tuff_vulkan_argument *inputs,
                               uint64_t input_count,
                               const struct tuff_vulkan_argument *outputs,
                               uint64_t output_count);

// Fails as a read would, with TUFF_ERROR_INDEX for example, if a recording has found a fault since
// the last check; its results are then meaningless. It does not wait, so call it once you have
// waited for a frame. It may then report a later frame too, if that has begun.
tuff_status tuff_vulkan_prepared_check(tuff_vulkan_prepared prepared);

tuff_status tuff_vulkan_prepared_describe(tuff_vulkan_prepared prepared,
                                          struct tuff_vulkan_prepared_info *out);

// The type and the shape of result number `index`, by which to size its buffer.
tuff_status tuff_vulkan_prepared_describe_output(tuff_vulkan_prepared prepared,
                                                 uint64_t index,
                                                 tuff_array_info *out);

#ifdef __cplusplus
}
#endif

#endif  /* TUFF_VULKAN_H */
