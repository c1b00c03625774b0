spirv_amd_dir = plugin_root / 'spirv-amd'

shared_module(
  'spirv-amd',
  'amd.c',
  'hip_vulkan.c',
  'opencl.c',
  'plugin.c',
  'tools.c',
  'vulkan.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: spirv_amd_dir,
)
configure_file(input: 'spirv-amd.ini', output: 'spirv-amd.ini', copy: true, install_dir: spirv_amd_dir)

subdir('codegen')
subdir('include')
subdir('runtime')
