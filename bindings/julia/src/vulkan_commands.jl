# The host's images and command buffers, in the module `Vulkan`.

public Image, read_image, eval_into_image!, BUFFER, SCALAR, Prepared, prepare, record!, check_faults

"""
    Image(image, format, width, height; layout, final_layout = 0, mip_level = 0, array_layer = 0)

All of one mip level and layer of a 2D `VkImage`. As an array it has the size `(channels, width, height)`, with
red, green, blue and alpha in that order, and sRGB made linear. `format` is a `VkFormat`. `layout` is the
`VkImageLayout` before Tuff's commands, and `final_layout` the one after them, or 0 for the same.
"""
struct Image
    fields::C.tuff_vulkan_image
end

Image(image, format, width, height; layout, options...) =
    Image(C.tuff_vulkan_image(; image=UInt64(image), format, width, height, layout, options...))

"What the image holds at this point in Tuff's queue, as `Float32`. It does not wait."
read_image(image::Image; context::Context=Tuff.context()) =
    Tuff.wrap(allocating(() -> record(C.tuff_vulkan_read_image, context, Ref(image.fields)), context))

"Computes `x`, and has the device write it to the image. It does not wait."
eval_into_image!(image::Image, x::TuffArray) =
    allocating(() -> perform(C.tuff_vulkan_eval_into_image, x.handle, Ref(image.fields)), Tuff.context(x))

"For [`prepare`](@ref): an input or a result that lies in a `VkBuffer`."
const BUFFER = C.TUFF_VULKAN_BUFFER
"For [`prepare`](@ref): an input that each recording gives as a number."
const SCALAR = C.TUFF_VULKAN_SCALAR

"""
What [`prepare`](@ref) gives. `outputs` has the element type and the size of each result, and `dispatches` is how
many each recording has. `GC.@preserve` it until the commands that it has recorded have run.
"""
struct Prepared
    handle::Handle
    kinds::Vector{UInt32}
    outputs::Vector{Tuple{DataType,Dims}}
    dispatches::Int
end

"""
    prepare(f, examples...; inputs = (), outputs = ())

Traces and compiles `f(examples...)`, for the host's command buffers. The examples are as for
[`Tuff.export_function`](@ref), and an imported function needs none. `inputs` and `outputs` say how each array among
the arguments and the results is passed, in order: [`BUFFER`](@ref), [`SCALAR`](@ref), or the `VkFormat` of an image.
Those beyond the end are buffers. A function that needs the host midway, or changes a captured optimiser, texture or
mesh, is an error.
"""
function prepare(@nospecialize(f), @nospecialize(examples...); inputs=(), outputs=())
    kinds, of_results = collect(UInt32, inputs), collect(UInt32, outputs)
    return Tuff.with_traceable(f, examples) do frozen, given
        lists = given, length(given), kinds, length(kinds), of_results, length(of_results)
        handle = Tuff.recording(() -> record(C.tuff_vulkan_prepare, frozen, 0, lists...), frozen.context, false)
        info = receive(C.tuff_vulkan_prepared_info(), C.tuff_vulkan_prepared_describe, handle)
        forms = Tuff.forms_of(C.tuff_vulkan_prepared_describe_output, handle, info.output_count)
        Prepared(handle, kinds, forms, info.dispatches)
    end
end

"The C form of an argument. It adds what that points to to `images`."
function c_argument!(images::Vector{Any}, kind::Integer, given)
    if given isa Image
        push!(images, Ref(given.fields))
        return C.tuff_vulkan_argument(; image=Base.unsafe_convert(Ptr{C.tuff_vulkan_image}, last(images)))
    elseif kind == SCALAR && given isa Real
        given isa Integer && Float64(given) != given &&
            throw(Tuff.TuffError(:invalid_argument, "a scalar travels as a Float64, and $given is too large"))
        return C.tuff_vulkan_argument(; scalar=Float64(given))
    end
    given isa Buffer && return C.tuff_vulkan_argument(; given.buffer, given.offset, given.bytes)
    buffer, offset = given isa Tuple ? given : (given, 0)
    return C.tuff_vulkan_argument(; buffer=UInt64(buffer), offset)
end

"""
    record!(commands, prepared, inputs, outputs)

Records one call into a `VkCommandBuffer`, between two full barriers. `inputs` and `outputs` are tuples. Each entry is
an [`Image`](@ref), a number for a scalar, or else a `VkBuffer`: its handle, a tuple of that and an offset, or a
[`Buffer`](@ref). A result may lie where an input of its type and size does. A result in a `Buffer` overwrites the
exported array, so export one that has no other use.
"""
function record!(commands, prepared::Prepared, inputs, outputs)
    images = Any[]
    listed(kinds, all) =
        C.tuff_vulkan_argument[c_argument!(images, get(kinds, at, BUFFER), x) for (at, x) in enumerate(all)]
    lists = listed(prepared.kinds, inputs), length(inputs), listed(UInt32[], outputs), length(outputs)
    GC.@preserve images perform(C.tuff_vulkan_record, prepared.handle, Ptr{Cvoid}(UInt(commands)), lists...)
end

"""
Throws as a read would if a recording has found a fault since the last check. It does not wait, so call it once you
have waited for a frame.
"""
check_faults(prepared::Prepared) = perform(C.tuff_vulkan_prepared_check, prepared.handle)

Base.close(prepared::Prepared) = Tuff.release(prepared.handle)
