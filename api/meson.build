api = declare_dependency(include_directories: '.')
install_headers('gantry/plugin.h', subdir: 'gantry')

import('pkgconfig').generate(
  name: 'gantry-plugin',
  description: 'The ABI of Gantry toolchain plugins',
  variables: {'plugindir': '${prefix}' / plugin_root},
)
