configure_file(
  input: 'hip-lang-config.cmake',
  output: 'hip-lang-config.cmake',
  copy: true,
  install_dir: amdgpu_dir / 'cmake/lib/cmake/hip-lang',
)
