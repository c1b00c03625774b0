# Builds the plugin by itself, against an installed Gantry. Gantry's own build enters src/ directly.
project(
  'gantry-nvptx',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release'],
)
add_project_arguments('-D_GNU_SOURCE', language: 'c')

api = dependency('gantry-plugin')
plugin_root = api.get_variable('plugindir', pkgconfig_define: ['prefix', get_option('prefix')])
subdir('src')
