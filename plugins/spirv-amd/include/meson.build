foreach header : ['__gantry_hip_version.h', '__gantry_unguarded.h']
  configure_file(input: header, output: header, copy: true, install_dir: spirv_amd_dir / 'include')
endforeach
