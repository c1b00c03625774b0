codegen_sources += files('divergence.c', 'hazards.c', 'lockstep.c', 'lower.c', 'manifest.c', 'polling.c', 'prepare.c')

codegen_sources += custom_target(
  input: ['library/arithmetic.cl', 'library/host.cl', 'library/sync.cl', 'library/threads.cl'],
  output: 'hip-library.o',
  depend_files: ['library/library.h', '../../runtime/abi.h'],
  command: [bitcode_library, 'hip_library', '@OUTPUT@', '@INPUT@'],
)
