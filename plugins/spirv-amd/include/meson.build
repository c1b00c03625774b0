configure_file(
  input: '__gantry_hip_version.h',
  output: '__gantry_hip_version.h',
  copy: true,
  install_dir: spirv_amd_dir / 'include',
)
