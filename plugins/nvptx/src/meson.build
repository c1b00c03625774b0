nvptx_dir = plugin_root / 'nvptx'

shared_module(
  'nvptx',
  'archs.c',
  'device_link.c',
  'nvcc/gencode.c',
  'nvcc/host.c',
  'nvcc/options.c',
  'nvcc/parse.c',
  'nvcc/reports.c',
  'nvcc/translate.c',
  'plugin.c',
  'support.c',
  'toolkit.c',
  'tools.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: nvptx_dir,
)
configure_file(input: 'nvptx.ini', output: 'nvptx.ini', copy: true, install_dir: nvptx_dir)

install_subdir('data', strip_directory: true, install_dir: nvptx_dir)

# Only Gantry's own build has the driver that this name stands for.
if is_variable('gantry')
  run_command('ln', '-sfn', 'gantry', build_root / 'driver' / 'gantry-nvcc', check: true)
  install_symlink('gantry-nvcc', pointing_to: 'gantry', install_dir: get_option('bindir'))
endif

# These links give the build tree the installed tree's shape.
run_command(
  'ln', '-sf', 'src/nvptx.ini', 'src/nvptx.so', meson.current_build_dir() / '..',
  check: true,
)
foreach folder : ['cmake', 'include']
  foreach place : ['.', '..']
    run_command(
      'ln', '-sfn', meson.current_source_dir() / 'data' / folder,
      meson.current_build_dir() / place / folder,
      check: true,
    )
  endforeach
endforeach
