# Finding libtuff. It is loaded at its first use, so the package precompiles without it.

const LIBRARY = Ref("")

"The name that cargo gives the library."
const LIBRARY_FILE = Sys.iswindows() ? "tuff.dll" : "libtuff.$(Libdl.dlext)"

"The path of the library that is in use."
library() = isempty(LIBRARY[]) ? (LIBRARY[] = load_library()) : LIBRARY[]

"The address of one of the library's functions, which each use of the macro looks up once."
macro entry(name::Symbol)
    return :(address!($(Ref(C_NULL)), $(QuoteNode(name))))
end

address!(cache::Ref{Ptr{Cvoid}}, name::Symbol) = cache[] == C_NULL ? (cache[] = look_up(name)) : cache[]

@noinline look_up(name::Symbol)::Ptr{Cvoid} = Libdl.dlsym(Libdl.dlopen(library()), name)

function library_candidates()
    named = get(ENV, "TUFF_LIBRARY", "")
    isempty(named) || return [named]
    installed = Sys.islinux() ? "$LIBRARY_FILE.$(C.TUFF_VERSION_MAJOR)" : LIBRARY_FILE
    checkout = normpath(@__DIR__, "..", "..", "..", "target", "release", LIBRARY_FILE)
    prefixes = (joinpath(homedir(), ".local"), "/usr/local")
    return [checkout; installed; [joinpath(prefix, "lib", installed) for prefix in prefixes]]
end

function load_library()
    failures = String[]
    for candidate in library_candidates()
        try
            opened = Libdl.dlopen(candidate)
            check_version(ccall(Libdl.dlsym(opened, :tuff_version), UInt32, ()))
            return Libdl.dlpath(opened)
        catch failure
            failure isa ErrorException || rethrow()
            push!(failures, "  $candidate: $(last(split(failure.msg, '\n')))")
        end
    end
    error("""
        Tuff could not load its library:
        $(join(failures, '\n'))
        Run `make install PREFIX=~/.local` in Tuff's source tree, or set the environment variable \
        TUFF_LIBRARY to the path of $LIBRARY_FILE.""")
end

version_number(packed) = VersionNumber(packed ÷ 1_000_000, packed ÷ 1000 % 1000, packed % 1000)

function check_version(packed)
    found = version_number(packed)
    needed = VersionNumber(C.TUFF_VERSION_MAJOR, C.TUFF_VERSION_MINOR)
    found.major == needed.major && found >= needed ||
        error("it has version $found, and this package needs $needed or a later $(needed.major).x")
end

public version

"The version of the library that is running."
version() = version_number(C.tuff_version())
