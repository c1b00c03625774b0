subdir('unit')
subdir('fuzz')
foreach suite : ['builtins', 'kernel', 'vulkan', 'hlsl', 'hip']
  subdir('run' / suite)
endforeach

llvm_bindir = '/usr/lib/llvm-' + llvm_major / 'bin'
configure_file(
  input: 'lit.site.cfg.py.in',
  output: 'lit.site.cfg.py',
  configuration: {
    'BUILD': meson.project_build_root(),
    'SOURCE': meson.project_source_root(),
    'LLVM_BINDIR': llvm_bindir,
  },
)
lit = find_program(llvm_bindir / 'lit', required: false, disabler: true)
test('lit', lit, args: ['-sv', meson.current_build_dir()], timeout: 900)
