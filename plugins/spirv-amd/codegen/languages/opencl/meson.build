# [bitcode_library, NAME, '@OUTPUT@', '@INPUT@'] builds a library for library_link().
bitcode_library = [find_program('build-library.sh'), llvm_bindir]

adapted_ocml = custom_target(
  input: ocml,
  output: 'ocml.ll',
  command: [find_program('adapt-ocml.sh'), llvm_bindir, '@INPUT@', '@OUTPUT@'],
)

codegen_sources += custom_target(
  input: [
    'library/common.cl',
    'library/corrections.cl',
    'library/formats.cl',
    'library/groups.cl',
    'library/hardware.cl',
    'library/integer.cl',
    'library/scratch.ll',
    adapted_ocml,
  ],
  output: 'builtins-library.o',
  depend_files: ['library/library.h', '../../vulkan/primitives.h'],
  command: [bitcode_library, 'builtins_library', '@OUTPUT@', '@INPUT@'],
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
