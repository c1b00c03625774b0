codegen_sources += files(
  'atomics.c',
  'bits.c',
  'expand_float.c',
  'expand_integer.c',
  'intrinsics.c',
  'legalize.c',
  'narrow.c',
  'types.c',
  'vector.c',
  'wide.c',
  'wide_library.c',
)
