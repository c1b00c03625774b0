# A project of its own, built against an installed Gantry:
#   meson setup build && ninja -C build && gantry --check-plugin build/firmware.ini
project('gantry-firmware', 'c', license: 'Apache-2.0', default_options: ['c_std=c11'])

api = dependency('gantry-plugin')
folder = api.get_variable('plugindir') / 'firmware'

shared_module(
  'firmware',
  'firmware.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: folder,
)
foreach file : ['firmware.ini', 'firmware.ld']
  configure_file(input: file, output: file, configuration: {}, install_dir: folder)
endforeach
