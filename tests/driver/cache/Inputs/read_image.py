"""read_image.py LIBRARY IMAGE: prints an image's processor and kernels as ROCm's comgr reads them.

HIP's runtime makes the same calls when it loads an image.
"""
import ctypes
import sys

EXECUTABLE, SYMBOL_SIZE = 8, 3
comgr = ctypes.CDLL(sys.argv[1])


def call(name, *arguments):
    status = getattr(comgr, "amd_comgr_" + name)(*arguments)
    assert status == 0, f"{name} gave status {status}"


def get(name, *arguments):
    result = ctypes.c_uint64()
    call(name, *arguments, ctypes.byref(result))
    return result


def text(name, handle):
    size = ctypes.c_size_t()
    call(name, handle, ctypes.byref(size), None)
    buffer = ctypes.create_string_buffer(size.value)
    call(name, handle, ctypes.byref(size), buffer)
    return buffer.value.decode()


def field(node, key):
    return text("get_metadata_string", get("metadata_lookup", node, key))


def symbol_size(name):
    return get("symbol_get_info", get("symbol_lookup", data, name.encode()), SYMBOL_SIZE).value


with open(sys.argv[2], "rb") as file:
    image = file.read()
data = get("create_data", EXECUTABLE)
call("set_data", data, ctypes.c_size_t(len(image)), image)
print(text("get_data_isa_name", data))
kernels = get("metadata_lookup", get("get_data_metadata", data), b"amdhsa.kernels")
for index in range(get("get_metadata_list_size", kernels).value):
    kernel = get("index_list_metadata", kernels, ctypes.c_size_t(index))
    name = field(kernel, b".name")
    assert symbol_size(name) > 0
    print(name, "arguments", field(kernel, b".kernarg_segment_size"),
          "shared", field(kernel, b".group_segment_fixed_size"),
          "descriptor", symbol_size(field(kernel, b".symbol")))
