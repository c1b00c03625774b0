# [bitcode_library, NAME, '@OUTPUT@', '@INPUT@'] builds a library for library_link().
library_tools = '/usr/lib/llvm-' + llvm_major / 'bin'
bitcode_library = [find_program('build-library.sh'), library_tools]

# ROCm's math library. Debian's rocm-device-libs keeps it in the first of these places.
ocml = ''
foreach directory : [
  '/usr/lib' / host_machine.cpu() + '-linux-gnu',
  '/usr/lib64',
  '/opt/rocm',
]
  if ocml == '' and import('fs').is_file(directory / 'amdgcn/bitcode/ocml.bc')
    ocml = directory / 'amdgcn/bitcode/ocml.bc'
  endif
endforeach
assert(ocml != '', 'ocml.bc was not found: install rocm-device-libs')

adapted_ocml = custom_target(
  input: ocml,
  output: 'ocml.ll',
  command: [find_program('adapt-ocml.sh'), library_tools, '@INPUT@', '@OUTPUT@'],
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
  depend_files: 'library/library.h',
  command: [bitcode_library, 'builtins_library', '@OUTPUT@', '@INPUT@'],
)

codegen_sources += files(
  'arithmetic.c',
  'builtins.c',
  'convert.c',
  'library.c',
  'memory.c',
  'overloads.c',
  'threads.c',
)
