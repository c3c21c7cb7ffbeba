# Functions as bytes, which each of Tuff's languages can call with no tracing.
#
# How the arguments and the result nest is stored as JSON, in the form that docs/compatibility.md gives.

public export_function, import_function

"What [`import_function`](@ref) gives."
struct Imported <: Function
    handle::Handle
    arguments::Layout
    result::Layout
    "The element type and the size of each input."
    inputs::Vector{Tuple{DataType,Dims}}
    output_count::Int
end

"`layout`, as what JSON can hold."
function stored_form(layout::Layout)
    (; kind, detail) = layout
    kind == :leaf && return "array"
    kind == :fixed && detail === nothing && return nothing
    parts = Any[stored_form(part) for part in layout.parts]
    keyed(keys) = Any[Any[key, part] for (key, part) in zip(keys, parts)]
    kind == :tuple && return Dict("tuple" => parts)
    kind == :array && length(detail) == 1 && return Dict("list" => parts)
    kind == :named && return Dict("record" => keyed(detail), "name" => "NamedTuple")
    kind == :struct && return Dict("record" => keyed(fieldnames(detail)), "name" => nameof(detail))
    kind == :dict && all(key -> key isa Union{AbstractString,Symbol,Element}, detail) &&
        return Dict("dict" => keyed(detail))
    throw(TuffError(:type, "an exported function takes and gives numbers and arrays, in tuples, structs, vectors and \
        Dicts with plain keys, and not $(outline(layout)); capture that in a closure, or leave it out"))
end

"The layout that a stored `form` stands for. It throws an `ArgumentError` if there is none."
function stored_layout(@nospecialize(form), most_leaves::Int)
    form == "array" && return Layout(:leaf)
    form === nothing && return Layout(:fixed)
    form isa Dict || throw(ArgumentError("a layout is not an object"))
    kind = only(filter(!=("name"), keys(form)))
    content = form[kind]
    kind == "vector" && content isa Int && 0 < content <= most_leaves &&
        return Layout(:tuple, nothing, Base.fill(Layout(:leaf), content))
    content isa Vector || throw(ArgumentError("a layout has no parts"))
    layouts(forms) = Layout[stored_layout(part, most_leaves) for part in forms]
    kind == "tuple" && return Layout(:tuple, nothing, layouts(content))
    kind == "list" && return Layout(:array, size(content), layouts(content))
    all(pair -> pair isa Vector && length(pair) == 2, content) && allunique(first, content) ||
        throw(ArgumentError("a layout's keys are not valid"))
    names, parts = Any[pair[1] for pair in content], layouts(map(last, content))
    kind == "dict" && return Layout(:dict, map(identity, names), parts)
    kind == "record" && all(name -> name isa String, names) || throw(ArgumentError("a layout's kind is unknown"))
    return Layout(:named, Tuple(map(Symbol, names)), parts)
end

"The layouts of the arguments and of the result. Without a text, both are flat."
function stored_layouts(text::String, inputs::Int, outputs::Int)
    flat(count) = Layout(:tuple, nothing, Base.fill(Layout(:leaf), count))
    isempty(text) && return flat(inputs), outputs == 1 ? Layout(:leaf) : flat(outputs)
    try
        form = from_json(text)
        form isa Dict && issubset(("arguments", "result"), keys(form)) || throw(ArgumentError("a part is missing"))
        layouts = stored_layout(Dict("tuple" => form["arguments"]), inputs), stored_layout(form["result"], outputs)
        map(length ∘ packed_leaves, layouts) == (inputs, outputs) && return layouts
    catch error
        error isa ArgumentError || rethrow()
    end
    throw(TuffError(:format, "the function's stored structure does not fit its inputs and results"))
end

trace_export(payload, _, inputs, _, outputs, count) = called_back(trace -> trace(inputs, outputs, count), payload)

"""
    export_function(f, examples...)

Traces `f(examples...)`, and gives its operations as bytes that every later version, and each of Tuff's
languages, can call. The others see the axes in reverse order.

The examples are numbers and arrays, in any structure, and give only the types and sizes. `f` gets traced
numbers and `TuffArray`s, as under [`vmap`](@ref). What it captures is stored by value. A rule, a host function,
and a change to a captured optimiser, texture or mesh are errors.
"""
export_function(@nospecialize(f), @nospecialize(examples...)) = with_traceable(exported_function, f, examples)

"Calls `use` with `f` as a frozen function of the library's, and with the handles of the examples."
function with_traceable(use, @nospecialize(f), @nospecialize(examples::Tuple))
    f isa Imported && return use(f.handle, isempty(examples) ? Handle[] : inputs_for(f, examples))
    leaves, layout = flatten_whole(examples)
    return in_program_context(context -> with_traced(use, Opaque(f), leaves, layout, context), leaves)
end

function with_traced(use, f::Opaque, leaves::Vector{Any}, layout::Layout, context::Context)
    frozen, arguments = Ref{Handle}(), stored_form(layout)["tuple"]
    function trace(lent, outputs, count)
        from = [Source(:program)]
        inputs = Any[wrap(Handle(check(C.tuff_retain(unsafe_load(lent, i))), context, from)) for i in eachindex(leaves)]
        result = with(FREEZING => Ref(false), CURRENT => context) do
            in_program(f, seen_state(layout, leaves, inputs)...)
        end
        results, of_results = flatten_whole(result)
        structure = json(Dict("arguments" => arguments, "result" => stored_form(of_results)))
        check(C.tuff_frozen_set_structure(frozen[], structure))
        give_results(handles_of(results, context), context, outputs, count)
    end
    callback = @cfunction(trace_export, Int32, (Ptr{Cvoid}, UInt64, Ptr{UInt64}, UInt64, Ptr{UInt64}, Ptr{UInt64}))
    frozen[] = record(C.tuff_freeze, context, callback, new_payload(trace), payload_destructor())
    try
        return use(frozen[], handles_of(leaves, context))
    finally
        release(frozen[])
    end
end

function exported_function(frozen::Handle, examples::Vector{Handle})
    # `blob_bytes` would take the handles that the function makes into its scope.
    blob = recording(() -> record(C.tuff_frozen_export, frozen, 0, examples, length(examples)), frozen.context, false)
    try
        return bytes_of(blob)
    finally
        release(blob)
    end
end

"""
    import_function(bytes; context = context())

The function that [`export_function`](@ref) stored. Its arguments have the structure, the types and the sizes
of the examples; plain numbers and host arrays take the type that is needed. It gives traced numbers and
`TuffArray`s, and a struct comes back as a named tuple. It can be differentiated, mapped, looped over,
frozen and exported again.
"""
function import_function(bytes::AbstractVector{UInt8}; context::Context=context())
    handle = record(C.tuff_frozen_import, context, convert(Vector{UInt8}, bytes), length(bytes))
    (; input_count, output_count) = receive(C.tuff_frozen_info(), C.tuff_frozen_describe, handle)
    layouts = stored_layouts(String(blob_bytes(C.tuff_frozen_structure, handle)), Int(input_count), Int(output_count))
    return Imported(handle, layouts..., forms_of(C.tuff_frozen_describe_input, handle, input_count), output_count)
end

function forms_of(entry, frozen::Handle, count::Integer)
    infos = [receive(C.tuff_array_info(), entry, frozen, index - 1) for index in 1:count]
    return Tuple{DataType,Dims}[(ELEMENT_TYPES[info.dtype], julia_dims(info)) for info in infos]
end

"Adds what `x` has in the place of each leaf of `layout`. Fields and keys go by name."
function pick!(leaves::Vector{Any}, layout::Layout, @nospecialize(x))
    (; kind, detail, parts) = layout
    absent = Unset()
    named(key) = x isa AbstractDict ? get(x, key, key isa String ? get(x, Symbol(key), absent) : absent) :
                 hasproperty(x, Symbol(key)) ? getproperty(x, Symbol(key)) : absent
    found = kind in (:named, :dict) && !(x isa Tuple) ? Any[named(key) for key in detail] :
            kind != :dict && x isa Union{Tuple,AbstractVector} ? collect(Any, x) : nothing
    fits = kind == :leaf ? x isa Operand : kind == :fixed ? x === nothing :
           found !== nothing && length(found) == length(parts) && !any(part -> part === absent, found)
    fits || throw(TuffError(:invalid_argument, "the function was exported for $(outline(layout)), and is given a \
        $(typeof(x))"))
    kind == :leaf ? push!(leaves, x) : kind == :fixed || foreach((part, y) -> pick!(leaves, part, y), parts, found)
    return leaves
end

function inputs_for(f::Imported, @nospecialize(arguments::Tuple))
    leaves = pick!(Any[], f.arguments, arguments)
    in_broadcast(leaves) && throw(TuffError(:state, "an imported function has fixed sizes, and cannot be broadcast; \
        use `Tuff.vmap`"))
    function input(x, (T, dims))
        size(x) == dims || throw(DimensionMismatch("the function was exported for the size $dims, and not $(size(x))"))
        # The library refuses a value that would have to be narrowed.
        return is_on_device(x) && promote_type(element(x), T) !== T ? x.handle : operand(f.handle.context, T, x)
    end
    return Handle[input(x, form) for (x, form) in zip(leaves, f.inputs)]
end

function (f::Imported)(@nospecialize(arguments...))
    call(frozen, inputs, out) = C.tuff_frozen_call(frozen, 0, inputs, length(inputs), out, Ref{UInt64}(length(out)))
    inputs = inputs_for(f, arguments)
    results = allocating(() -> record_list(call, f.output_count, f.handle, inputs), f.handle.context)
    return rebuild(f.result, Any[wrap(handle) for handle in results])
end

function Base.show(io::IO, f::Imported)
    listed(forms) = join([isempty(dims) ? string(T) : "$T[$(join(dims, ", "))]" for (T, dims) in forms], ", ")
    outputs = forms_of(C.tuff_frozen_describe_output, f.handle, f.output_count)
    print(io, "Tuff.Imported((", listed(f.inputs), ") -> (", listed(outputs), "))")
end
Base.show(io::IO, ::MIME"text/plain", f::Imported) = show(io, f)
