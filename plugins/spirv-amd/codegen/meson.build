codegen_sources = []

subdir('vulkan')
subdir('builtins')
subdir('hlsl')
subdir('hip')
