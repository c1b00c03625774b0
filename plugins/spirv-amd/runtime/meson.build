if not parts['vulkan-runtime']
  subdir_done()
endif

# The library takes its types from the HIP headers that programs are compiled against.
shared_library(
  'gantry-hip',
  'block.c',
  'channel.c',
  'copy.c',
  'device.c',
  'error_names.c',
  'function.c',
  'graph.c',
  'heap.c',
  'image.c',
  'launch.c',
  'memory.c',
  'module.c',
  'pipeline.c',
  'properties.c',
  'queue.c',
  'runtime.c',
  'stream.c',
  'transfer.c',
  'warps.c',
  c_args: ['-D__HIP_PLATFORM_AMD__'],
  # A helper thread and an exit handler outlive any library that loaded this one.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  gnu_symbol_visibility: 'hidden',
  dependencies: [glib, xxhash, vulkan_loader],
  install: true,
  install_dir: spirv_amd_dir / 'runtime',
)
