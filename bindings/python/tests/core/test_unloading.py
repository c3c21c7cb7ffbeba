"""dlclose, and loading again. The C harness cannot, since it is linked to the library."""

from support import run_python

PROGRAM = """
import _ctypes, ctypes as c, os, sys, threading
u64 = c.c_uint64

def queue_a_sum(library, count):
    for name in ("context_create", "arange", "sum"):
        getattr(library, "tuff_" + name).restype = u64
    context = u64(library.tuff_context_create(sys.argv[1].encode()))
    total = u64(library.tuff_sum(u64(library.tuff_arange(context, 5, u64(count)))))
    assert library.tuff_eval(c.byref(total), u64(1)) == library.tuff_context_flush(context) == 0
    return context, total

def use_and_outlast(library, used, unloaded):
    # Its last error has a destructor in the library.
    library.tuff_sin(u64(0))
    used.set()
    unloaded.wait()

seen = set()
for count in range(2**21, 2**21 + 3):
    library = c.CDLL(os.environ["TUFF_LIBRARY"])
    context, total = queue_a_sum(library, count)
    found = u64()
    assert library.tuff_read(total, c.byref(found), u64(8)) == 0
    assert found.value == count * (count - 1) // 2 and total.value not in seen
    seen.add(total.value)
    used, unloaded = threading.Event(), threading.Event()
    thread = threading.Thread(target=use_and_outlast, args=(library, used, unloaded))
    thread.start()
    used.wait()
    assert library.tuff_release(context) == 0
    queue_a_sum(library, count)
    _ctypes.dlclose(library._handle)
    unloaded.set()
    thread.join()
    if (child := os.fork()) == 0:
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
print(len(seen))
"""


def test_unloading_with_work_in_flight_and_loading_again(device):
    assert run_python("-W", "ignore", "-c", PROGRAM, device).stdout == "3\n"
