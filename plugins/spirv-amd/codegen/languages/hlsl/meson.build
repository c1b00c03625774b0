codegen_sources += files(
  'access.c',
  'bindings.c',
  'corrections.c',
  'declarations.c',
  'handles.c',
  'intrinsics.c',
  'layout.c',
  'prepare.c',
  'stages.c',
)

if not parts['hlsl']
  subdir_done()
endif

foreach name : ['gantry_operators', 'hlsl', 'repairs']
  configure_file(
    input: 'prelude' / name + '.hlsli',
    output: name + '.h',
    copy: true,
    install_dir: spirv_amd_dir / 'codegen/languages/hlsl',
  )
endforeach

libclang = cc.find_library('clang', dirs: llvm_libdir)
executable(
  'gantry-hlsl',
  'source/conversions.c',
  'source/edits.c',
  'source/inheritance.c',
  'source/main.c',
  'source/operators.c',
  'source/repair.c',
  'source/shapes.c',
  'source/sizes.c',
  'source/swizzles.c',
  'source/templates.c',
  'source/tree.c',
  c_args: codegen_args,
  dependencies: [glib, libclang, llvm.partial_dependency(compile_args: true)],
  build_rpath: llvm_rpath,
  install_rpath: llvm_rpath,
  install: true,
  install_dir: spirv_amd_dir / 'codegen/languages/hlsl',
)
