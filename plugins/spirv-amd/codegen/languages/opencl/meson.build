# [bitcode_library, NAME, '@OUTPUT@', '@INPUT@'] builds a library for library_link().
bitcode_library = [find_program('build-library.sh'), llvm_bindir]

# The tests build the library of built-in functions a second time, from another ROCm's ocml.bc.
adapt_ocml = [find_program('adapt-ocml.sh'), llvm_bindir, '@INPUT@', '@OUTPUT@']
builtins_sources = files(
  'library/common.cl',
  'library/corrections.cl',
  'library/formats.cl',
  'library/groups.cl',
  'library/hardware.cl',
  'library/integer.cl',
  'library/support.ll',
)
builtins_recipe = {
  'output': 'builtins-library.o',
  'depend_files': files('library/library.h', '../../vulkan/primitives.h'),
  'command': [bitcode_library, 'builtins_library', '@OUTPUT@', '@INPUT@'],
}
builtins_library = custom_target(
  input: [builtins_sources, custom_target(input: ocml, output: 'ocml.ll', command: adapt_ocml)],
  kwargs: builtins_recipe,
)

codegen_sources += files(
  'arithmetic.c',
  'builtins.c',
  'convert.c',
  'library.c',
  'memory.c',
  'overloads.c',
  'stages.c',
  'threads.c',
)
