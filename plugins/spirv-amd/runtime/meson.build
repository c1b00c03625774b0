if not vulkan_loader.found()
  subdir_done()
endif

# The device layer needs no HIP headers, so the tests' launcher can use it where they are missing.
vulkan_device = declare_dependency(
  link_with: static_library(
    'vulkan-device',
    'device/block.c',
    'device/device.c',
    'device/features.c',
    'device/pipeline.c',
    'device/pipeline_cache.c',
    'device/pool.c',
    build_by_default: false,
    gnu_symbol_visibility: 'hidden',
    dependencies: [glib, xxhash, vulkan_loader],
  ),
  include_directories: '.',
  dependencies: [glib, xxhash, vulkan_loader],
)

if not parts['vulkan-runtime']
  subdir_done()
endif

runtime_sources = files(
  'hip/advice.c',
  'hip/backlog.c',
  'hip/bounds.c',
  'hip/capture.c',
  'hip/channel.c',
  'hip/copy.c',
  'hip/devices.c',
  'hip/error_names.c',
  'hip/event.c',
  'hip/function.c',
  'hip/graph.c',
  'hip/guards.c',
  'hip/heap.c',
  'hip/host_sanitizers.c',
  'hip/image.c',
  'hip/launch.c',
  'hip/loader_lock.c',
  'hip/memory.c',
  'hip/module.c',
  'hip/nodes.c',
  'hip/operation.c',
  'hip/per_thread.c',
  'hip/pipeline.c',
  'hip/pools.c',
  'hip/process.c',
  'hip/properties.c',
  'hip/queue.c',
  'hip/reports.c',
  'hip/runtime.c',
  'hip/sanitizers.c',
  'hip/shader.c',
  'hip/spill.c',
  'hip/stream.c',
  'hip/transfer.c',
  'hip/versions.c',
  'hip/warps.c',
)

# The library takes its types from the installed HIP headers, and serves programs built with others.
runtime_dependency = declare_dependency(
  compile_args: ['-D__HIP_PLATFORM_AMD__', '-Wno-deprecated-declarations'] + hip_header_args,
  include_directories: 'hip',
  dependencies: [vulkan_device, dl, dependency('threads')],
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

# For a link that Gantry does not run.
import('pkgconfig').generate(
  name: 'gantry-hip',
  description: 'HIP on Vulkan: the runtime for programs built with --offload-arch=vulkan',
  variables: {'runtimedir': '${prefix}' / spirv_amd_dir / 'runtime'},
  extra_cflags: '-D__HIP_PLATFORM_AMD__',
  libraries: ['-L${runtimedir}', '-Wl,-rpath,${runtimedir}', '-lgantry-hip'],
)
