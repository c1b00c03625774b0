spirv_amd_dir = plugin_root / 'spirv-amd'

subdir('codegen')
subdir('runtime')
