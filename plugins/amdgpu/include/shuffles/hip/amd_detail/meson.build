configure_file(
  input: 'amd_device_functions.h',
  output: 'amd_device_functions.h',
  copy: true,
  install_dir: amdgpu_dir / 'include/shuffles/hip/amd_detail',
)
