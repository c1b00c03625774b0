amdgpu_dir = plugin_root / 'amdgpu'
machine_triple = run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()

shared_module(
  'amdgpu',
  'compiler.c',
  'device_libs.c',
  'doctor.c',
  'helpers.c',
  'hipcc.c',
  'linker.c',
  'mismatches.c',
  'plugin.c',
  'rocm.c',
  'target_id.c',
  name_prefix: '',
  c_args: '-DMACHINE_TRIPLE="@0@"'.format(machine_triple),
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: amdgpu_dir,
)
configure_file(input: 'amdgpu.ini', output: 'amdgpu.ini', copy: true, install_dir: amdgpu_dir)
subdir('include')
subdir('cmake/lib/clang/gantry')
subdir('cmake/lib/cmake/hip-lang')

run_command('ln', '-sfn', 'gantry', build_root / 'driver' / 'gantry-hipcc', check: true)
install_symlink('gantry-hipcc', pointing_to: 'gantry', install_dir: get_option('bindir'))
