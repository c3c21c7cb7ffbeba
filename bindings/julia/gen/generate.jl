# Writes src/C.jl from the C headers. Run it with `make julia-abi`.
module Generate

const HEADER = normpath(@__DIR__, "..", "..", "..", "include", "tuff.h")
const VULKAN_HEADER = joinpath(dirname(HEADER), "tuff_vulkan.h")
const OUTPUT = normpath(@__DIR__, "..", "src", "C.jl")

const BUILT_IN = Dict(
    "void" => "Cvoid", "char" => "UInt8", "float" => "Float32", "double" => "Float64",
    "uint8_t" => "UInt8", "int32_t" => "Int32", "uint32_t" => "UInt32",
    "int64_t" => "Int64", "uint64_t" => "UInt64",
    (("VkInstance", "VkPhysicalDevice", "VkDevice", "VkQueue", "PFN_vkGetInstanceProcAddr") .=> "Ptr{Cvoid}")...,
    "VkCommandBuffer" => "Ptr{Cvoid}", "VkImage" => "UInt64",
    "VkBuffer" => "UInt64", "VkSemaphore" => "UInt64", "VkDeviceCreateInfo" => "Cvoid",
)

const KEYWORDS = ("function", "end", "begin", "global", "local", "module", "quote", "let")

"The name and the Julia type of a C declaration, such as `const uint64_t *dims`."
function declaration(text)
    parts = match(r"^(?:const )?(?:struct )?(\w+) ?(\**)(?:const )?(\**)(\w+)(?:\[(\w+)\])?$", strip(text))
    parts === nothing && error("cannot translate the declaration `$text`")
    base, stars, more_stars, name, count = parts
    type = startswith(base, "tuff_") ? String(base) : BUILT_IN[base]
    for _ in stars * more_stars
        type = base == "char" && type == "UInt8" ? "Cstring" : "Ptr{$type}"
    end
    return (name in KEYWORDS ? name * "_" : name), (count === nothing ? type : "NTuple{$count,$type}")
end

function write_struct(io, name, body)
    println(io, "\nBase.@kwdef struct $name")
    for (field, type) in declaration.(split(strip(body), ';'; keepempty=false))
        default = field == "size" ? "sizeof($name)" : "blank($type)"
        println(io, "    $field::$type = $default")
    end
    println(io, "end\n")
end

function write_function(io, head, list)
    name, result = declaration(head)
    parameters = list == "void" ? [] : declaration.(split(list, ','))
    typed = join(("$name::$type" for (name, type) in parameters), ", ")
    println(io, "$name($(join(first.(parameters), ", "))) =")
    println(io, "    @ccall gc_safe=true \$(@entry $name)($typed)::$result")
end

"The text of src/C.jl."
function translate(header=read(HEADER, String) * read(VULKAN_HEADER, String))
    io = IOBuffer()
    print(io, """
        # Generated from the C headers by `make julia-abi`; do not edit.
        module C

        using ..Tuff: @entry

        blank(::Type{Cstring}) = Cstring(C_NULL)
        blank(::Type{NTuple{N,T}}) where {N,T} = ntuple(_ -> blank(T), N)
        blank(::Type{T}) where {T} = T(0)

        """)
    for (name, value) in eachmatch(r"^#define (TUFF_\w+) (.+)$"m, header)
        println(io, "const $name = $value")
    end
    println(io)
    code = replace(header, r"//.*" => "", r"#ifdef __cplusplus.*?#endif"s => "", r"^#.*"m => "")
    for statement in eachmatch(r"[^;{\s](?:[^;{]|\{[^}]*\})*(?=;)", code)
        text = replace(statement.match, r"\s+" => " ")
        if (parts = match(r"^typedef struct (\w+) \{(.*)\}", text)) !== nothing
            write_struct(io, parts...)
        elseif (parts = match(r"^typedef .*?\(\*(\w+)\)", text)) !== nothing
            println(io, "const $(parts[1]) = Ptr{Cvoid}")
        elseif startswith(text, "typedef ")
            println(io, "const ", join(declaration(chopprefix(text, "typedef ")), " = "))
        else
            write_function(io, match(r"^(.*?)\((.*)\)$", text)...)
        end
    end
    println(io, "\nend")
    return replace(String(take!(io)), "\n\n\n" => "\n\n")
end

abspath(PROGRAM_FILE) == (@__FILE__) && write(OUTPUT, translate())

end
