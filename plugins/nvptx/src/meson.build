nvptx_dir = plugin_root / 'nvptx'

shared_module(
  'nvptx',
  'archs.c',
  'plugin.c',
  'toolkit.c',
  'tools.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: nvptx_dir,
)
configure_file(input: 'nvptx.ini', output: 'nvptx.ini', copy: true, install_dir: nvptx_dir)

# These links give the build tree the installed tree's shape.
run_command(
  'ln', '-sf', 'src/nvptx.ini', 'src/nvptx.so', meson.current_build_dir() / '..',
  check: true,
)
