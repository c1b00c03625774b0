codegen_sources += files(
  'bits.c',
  'expand_float.c',
  'expand_integer.c',
  'intrinsics.c',
  'legalize.c',
  'narrow.c',
  'vector.c',
  'wide.c',
  'wide_library.c',
)
