"""As much of a Vulkan host as the tests need: command buffers and images."""

import ctypes as c

RGBA8_UNORM, BGRA8_SRGB, R32_SFLOAT, D32_SFLOAT = 37, 50, 100, 126
UNDEFINED, GENERAL = 0, 1


def words(*values):
    """A structure, in 64-bit words."""
    return (c.c_uint64 * len(values))(*values)


def pair(low, high):
    return low | high << 32


class Host:
    def __init__(self, device):
        self.device = device
        self.pool = self.make("vkCreateCommandPool", words(39, 0, pair(2, device.queue_family)))
        self.owned = [("vkDestroyCommandPool", self.pool)]

    def call(self, name, *arguments):
        find = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_char_p)(self.device.get_instance_proc_addr)
        function = c.CFUNCTYPE(c.c_int32, *[c.c_void_p] * len(arguments))
        return function(find(self.device.instance, name.encode()))(*arguments)

    def make(self, name, info):
        made = c.c_uint64()
        assert self.call(name, self.device.device, info, None, c.byref(made)) == 0
        return made.value

    def begin(self):
        """A command buffer that is recording."""
        commands, info = c.c_uint64(), words(40, 0, self.pool, pair(0, 1))
        assert (
            self.call("vkAllocateCommandBuffers", self.device.device, info, c.byref(commands)) == 0
        )
        assert self.call("vkBeginCommandBuffer", commands.value, words(42, 0, 0, 0)) == 0
        return commands.value

    def run(self, commands):
        listed = words(commands)
        work = words(4, 0, 0, 0, 0, 1, c.addressof(listed), 0, 0)
        assert self.call("vkEndCommandBuffer", commands) == 0
        assert self.call("vkQueueSubmit", self.device.queue, 1, work, None) == 0
        assert self.call("vkQueueWaitIdle", self.device.queue) == 0

    def image(self, format, width, height):
        """For transfers in both directions."""
        sizes = pair(format, width), pair(height, 1), pair(1, 1)
        image = self.make("vkCreateImage", words(14, 0, pair(0, 1), *sizes, 1, 3, 0, 0, 0))
        needs = words(0, 0, 0)
        self.call("vkGetImageMemoryRequirements", self.device.device, image, needs)
        first_type = (needs[2] & -needs[2]).bit_length() - 1
        memory = self.make("vkAllocateMemory", words(5, 0, needs[0], first_type))
        assert self.call("vkBindImageMemory", self.device.device, image, memory, 0) == 0
        self.owned += [("vkDestroyImage", image), ("vkFreeMemory", memory)]
        return image

    def close(self):
        for name, handle in self.owned:
            self.call(name, self.device.device, handle, None)
