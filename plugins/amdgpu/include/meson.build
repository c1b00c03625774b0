foreach header : [
  '__gantry_atomic_wrap.h',
  '__gantry_half_reciprocal.h',
  '__gantry_keep_sanitizer.h',
  '__gantry_math_declarations.h',
]
  configure_file(input: header, output: header, copy: true, install_dir: amdgpu_dir / 'include')
endforeach
subdir('shuffles/hip/amd_detail')
