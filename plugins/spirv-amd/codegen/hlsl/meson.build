codegen_sources += files(
  'access.c',
  'bindings.c',
  'corrections.c',
  'declarations.c',
  'handles.c',
  'intrinsics.c',
  'layout.c',
  'prepare.c',
)

foreach name : ['hlsl', 'repairs']
  configure_file(
    input: 'prelude' / name + '.hlsli',
    output: name + '.h',
    copy: true,
    install_dir: spirv_amd_dir / 'codegen' / 'hlsl',
  )
endforeach
