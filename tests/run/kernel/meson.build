opencl = dependency('OpenCL', required: false)
if opencl.found()
  executable(
    'opencl-run',
    'Inputs/opencl-run.c',
    dependencies: [glib, opencl, cc.find_library('dl', required: false)],
  )
endif
