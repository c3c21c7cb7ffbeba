# The little JSON that a stored function's structure needs, since Julia's standard library has none.
#
# An object is a `Dict{String,Any}`, an array a `Vector{Any}`, and null is `nothing`.

json(::Nothing) = "null"
json(x::Real) = x isa Integer ? string(x) : string(Float64(x))
json(x::Vector) = "[" * join(map(json, x), ", ") * "]"
json(x::Dict) = "{" * join([json(key) * ": " * json(part) for (key, part) in x], ", ") * "}"

function json(text::Union{AbstractString,Symbol})
    escaped(unit) = 0x20 <= unit < 0x7f && !(Char(unit) in "\"\\") ? Char(unit) : "\\u" * string(unit; base=16, pad=4)
    return '"' * join(map(escaped, transcode(UInt16, String(text)))) * '"'
end

const JSON_TOKEN = r"\"(?:[^\"\\]|\\.)*+\"|[-+.\w]+|\S"s
const JSON_ESCAPES = Dict('b' => '\b', 'f' => '\f', 'n' => '\n', 'r' => '\r', 't' => '\t')
const JSON_WORDS = Dict("null" => nothing, "true" => true, "false" => false)
const DEEPEST_JSON = 1000

"Throws an `ArgumentError` unless `text` is JSON."
function from_json(text::String)
    tokens = reverse!(String[found.match for found in eachmatch(JSON_TOKEN, text)])
    value = take_json!(tokens, 0)
    isempty(tokens) || throw(ArgumentError("the text goes on after its end"))
    return value
end

takes!(tokens::Vector{String}, token::String) = !isempty(tokens) && last(tokens) == token && (pop!(tokens); true)

function take_json!(tokens::Vector{String}, depth::Int)
    (isempty(tokens) || depth > DEEPEST_JSON) && throw(ArgumentError("the text is cut short, or too deep"))
    token = pop!(tokens)
    token == "[" && return take_list!(() -> take_json!(tokens, depth + 1), tokens, "]")
    token == "{" && return Dict{String,Any}(take_list!(() -> take_pair!(tokens, depth + 1), tokens, "}"))
    startswith(token, '"') && length(token) > 1 && return unescaped(chop(token; head=1))
    return get(() -> @something(tryparse(Int, token), parse(Float64, token)), JSON_WORDS, token)
end

function take_pair!(tokens::Vector{String}, depth::Int)
    key = take_json!(tokens, depth)
    key isa String && takes!(tokens, ":") || throw(ArgumentError("an object has no key"))
    return key => take_json!(tokens, depth)
end

function take_list!(@nospecialize(take_one), tokens::Vector{String}, ending::String)
    items = Any[]
    while !takes!(tokens, ending)
        isempty(items) || takes!(tokens, ",") || throw(ArgumentError("a comma is missing"))
        push!(items, take_one())
    end
    return items
end

function unescaped(text::AbstractString)
    # A character beyond 16 bits takes two escapes, so a run of them is decoded together.
    units(escapes) = UInt16[parse(UInt16, unit; base=16) for unit in split(escapes, "\\u"; keepempty=false)]
    return replace(
        text, r"(\\u[[:xdigit:]]{4})+" => escapes -> transcode(String, units(escapes)),
        r"\\."s => escape -> get(JSON_ESCAPES, last(escape), last(escape)),
    )
end
