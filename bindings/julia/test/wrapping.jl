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
