codegen_sources += files('aliases.c', 'assembly.c', 'divergence.c', 'hazards.c', 'lockstep.c', 'lower.c', 'manifest.c', 'polling.c', 'prepare.c', 'printf.c', 'retries.c', 'spill.c', 'stages.c', 'syncs.c')
codegen_sources += files('sanitize/address.c', 'sanitize/barriers.c', 'sanitize/sanitize.c', 'sanitize/targets.c', 'sanitize/thread.c')

codegen_sources += custom_target(
  input: ['library/arithmetic.cl', 'library/host.cl', 'library/lanes.cl', 'library/races.cl', 'library/reports.cl', 'library/rounds.cl', 'library/sync.cl', 'library/threads.cl'],
  output: 'hip-library.o',
  depend_files: ['library/checks.h', 'library/library.h', 'library/state.h', '../../../common/abi.h', '../../../common/checks.h', '../../vulkan/primitives.h'],
  command: [bitcode_library, 'hip_library', '@OUTPUT@', '@INPUT@'],
)
