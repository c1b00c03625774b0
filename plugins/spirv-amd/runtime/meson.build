if not parts['vulkan-runtime']
  subdir_done()
endif

runtime_sources = files(
  'backlog.c',
  'block.c',
  'capture.c',
  'channel.c',
  'copy.c',
  'device.c',
  'error_names.c',
  'event.c',
  'function.c',
  'graph.c',
  'heap.c',
  'image.c',
  'launch.c',
  'loader_lock.c',
  'memory.c',
  'module.c',
  'operation.c',
  'pipeline.c',
  'pipeline_cache.c',
  'pool.c',
  'process.c',
  'properties.c',
  'queue.c',
  'runtime.c',
  'shader.c',
  'stream.c',
  'transfer.c',
  'warps.c',
)

# The library takes its types from the HIP headers that programs are compiled against.
runtime_dependency = declare_dependency(
  compile_args: ['-D__HIP_PLATFORM_AMD__'],
  include_directories: '.',
  dependencies: [glib, xxhash, vulkan_loader, cc.find_library('dl', required: false)],
)

runtime_library = shared_library(
  'gantry-hip',
  runtime_sources,
  # Helper threads and handlers outlive any library that loaded this one.
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions'],
  gnu_symbol_visibility: 'hidden',
  dependencies: runtime_dependency,
  install: true,
  install_dir: spirv_amd_dir / 'runtime',
)
