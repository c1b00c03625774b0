opencl = dependency('OpenCL', required: false)
if opencl.found()
  executable(
    'opencl-run',
    'Inputs/opencl-run.c',
    dependencies: [glib, opencl, cc.find_library('dl', required: false)],
  )
endif

# Some tests' IR has instructions and intrinsics that earlier versions lack.
features += llvm_major >= 21 ? ['since-llvm-21'] : []
