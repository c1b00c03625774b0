api = declare_dependency(include_directories: '.')
install_headers('gantry/plugin.h', subdir: 'gantry')

import('pkgconfig').generate(
  name: 'gantry-plugin',
  description: 'The ABI of Gantry toolchain plugins',
  variables: {'plugindir': '${prefix}' / plugin_root},
)

# The example is a project of its own. This keeps its source under the usual checks.
static_library('firmware', 'example/firmware.c', dependencies: api)
