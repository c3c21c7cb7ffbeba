on_devices("a wrapped Array is held until it is unwrapped") do
    data, held = [1.0 2; 3 4], length(Tuff.PAYLOADS.value)
    x = Tuff.wrap_host(data)
    @test any(cell -> cell[] === data.ref.mem, values(Tuff.PAYLOADS.value)) == (Tuff.device().name == "cpu")
    doubled = 2 .* x
    Tuff.unwrap!(x)
    @test length(Tuff.PAYLOADS.value) <= held
    fill!(data, 0)
    Tuff.verify(doubled)
    @test same(doubled, [2.0 4; 6 8])
    @test fails(() -> Tuff.unwrap!(doubled), :invalid_argument, "wrapped")
    @test fails(() -> Tuff.wrap_host(Int128[1]), :type)
end

on_devices("the CPU shows an array where it is") do
    x = 2 .* TuffArray([1.0 2; 3 4])
    if Tuff.device().name == "cpu"
        shown = Tuff.view_host(x)
        @test shown == [2 4; 6 8]
        @test_throws CanonicalIndexError shown[1] = 0
        finalize(shown)
    else
        @test fails(() -> Tuff.view_host(x), :unsupported, "CPU")
    end
end

"vulkan" in DEVICES && @testset "a context on a lent device shares buffers and semaphores" begin
    V = Tuff.Vulkan
    @test (name="shaderInt64", is_extension=false, is_required=true) in V.features()
    own, released = Tuff.Context("vulkan"), Symbol[]
    (; instance, physical_device, device, queue, queue_family) = V.describe(own)
    # A VkDeviceCreateInfo; and a VkSemaphoreCreateInfo, with a VkSemaphoreTypeCreateInfo for a timeline.
    request, timeline, semaphore = UInt64[3; zeros(UInt64, 8)], UInt64[1000207002, 0, 1, 0], Ref(UInt64(0))
    lent_device = V.Device(; instance, physical_device, device, queue, queue_family, device_info=pointer(request))
    room = V.add_features!(lent_device)
    guest = GC.@preserve request room V.context(
        lent_device; lock=Threads.SpinLock(), release=() -> push!(released, :device),
    )
    call(name, arguments...) = ccall(
        Tuff.Libdl.dlsym(Tuff.Libdl.dlopen("libvulkan.so.1"), name), Int32, (UInt, UInt, UInt, UInt),
        arguments[1], arguments[2], arguments[3], arguments[4],
    )
    info = UInt64[9, UInt(pointer(timeline)), 0]
    @test GC.@preserve(timeline, info, semaphore,
        call(:vkCreateSemaphore, device, UInt(pointer(info)), 0, UInt(pointer_from_objref(semaphore)))) == 0

    lent = V.Buffer(Tuff.zeros(Float32, 4; context=own))
    V.eval_into!(lent.buffer, lent.bytes, TuffArray(Float32[1, 2, 3, 4]; context=own); lent.offset)
    V.signal(own, semaphore[], 1)
    V.wait(guest, semaphore[], 1)
    x = V.wrap(Float32, lent.buffer, 2, 2; lent.offset, context=guest, release=() -> push!(released, :buffer))
    @test same(x, Float32[1 3; 2 4])
    close(guest)
    @test released == [:buffer, :device]
    @test V.with_queue(queue -> call(:vkQueueWaitIdle, queue, 0, 0, 0), own) == 0
    call(:vkDestroySemaphore, device, semaphore[], 0, 0)
    close(lent)
    close(own)
end

"vulkan" in DEVICES && @testset "a prepared function reads an image in the host's command buffer" begin
    V, own = Tuff.Vulkan, Tuff.Context("vulkan")
    (; device, queue, queue_family) = V.describe(own)
    # Each structure, and each output, is a vector of words.
    function call(name, arguments...)
        a, b, c, d = (x isa Vector ? UInt(pointer(x)) : UInt(x) for x in (arguments..., 0, 0, 0))
        entry = Tuff.Libdl.dlsym(Tuff.Libdl.dlopen("libvulkan.so.1"), name)
        return GC.@preserve arguments ccall(entry, Int32, (UInt, UInt, UInt, UInt), a, b, c, d)
    end
    make(name, info...) = (made = UInt64[0]; @test(call(name, device, UInt64[info...], 0, made) == 0); made[1])
    rg8, general, needs, commands = 16, 1, zeros(UInt64, 3), UInt64[0]
    image = make(:vkCreateImage, 14, 0, 1 << 32, rg8 | 3 << 32, 1 | 1 << 32, 1 | 1 << 32, 1, 3, 0, 0, 0)
    call(:vkGetImageMemoryRequirements, device, image, needs)
    memory = make(:vkAllocateMemory, 5, 0, needs[1], trailing_zeros(needs[3]))
    call(:vkBindImageMemory, device, image, memory)
    pool = make(:vkCreateCommandPool, 39, 0, queue_family << 32)
    call(:vkAllocateCommandBuffers, device, UInt64[40, 0, pool, 1 << 32], commands)

    texels, picture = TuffArray(Float32[0 1 1; 1 0 1;;;]; context=own), V.Image(image, rg8, 3, 1; layout=general)
    V.eval_into_image!(V.Image(image, rg8, 3, 1; layout=0, final_layout=general), texels)
    @test same(V.read_image(picture; context=own), value(texels))
    totals = V.Buffer(Tuff.zeros(Float32, 2; context=own))
    prepared = V.prepare((x, gain) -> gain .* vec(sum(x; dims=2)), texels, 0f0; inputs=(rg8, V.SCALAR))
    @test prepared.outputs == [(Float32, (2,))]
    call(:vkBeginCommandBuffer, commands[1], UInt64[42, 0, 0, 0])
    V.record!(commands[1], prepared, (picture, 1.5), (totals,))
    short = V.Buffer(Tuff.zeros(Float32, 1; context=own))
    @test fails(() -> V.record!(commands[1], prepared, (picture, 1.5), (short,)), :invalid_argument, "takes 8 bytes")
    call(:vkEndCommandBuffer, commands[1])
    @test GC.@preserve commands call(:vkQueueSubmit, queue, 1, UInt64[4, 0, 0, 0, 0, 1, pointer(commands), 0, 0]) == 0
    call(:vkQueueWaitIdle, queue)
    V.check_faults(prepared)
    @test same(V.wrap(Float32, totals.buffer, 2; totals.offset, context=own), Float32[3, 3])
    @test fails(() -> V.prepare(identity, texels; inputs=(126,)), :unsupported, "VK_FORMAT_D32_SFLOAT")
    close(prepared)
    foreach(call, (:vkDestroyCommandPool, :vkDestroyImage, :vkFreeMemory), fill(device, 3), (pool, image, memory))
    close(own)
end
