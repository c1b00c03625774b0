amdgpu_dir = plugin_root / 'amdgpu'

shared_module(
  'amdgpu',
  'device_libs.c',
  'doctor.c',
  'hipcc.c',
  'linker.c',
  'mismatches.c',
  'plugin.c',
  'rocm.c',
  'target_id.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: amdgpu_dir,
)
configure_file(input: 'amdgpu.ini', output: 'amdgpu.ini', copy: true, install_dir: amdgpu_dir)
subdir('include')

run_command('ln', '-sfn', 'gantry', build_root / 'core' / 'gantry-hipcc', check: true)
install_symlink('gantry-hipcc', pointing_to: 'gantry', install_dir: get_option('bindir'))
