codegen_sources += files('languages.c')

subdir('opencl')
subdir('hlsl')
subdir('hip')
