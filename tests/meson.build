tests = get_option('tests').require(
  runs_uninstalled,
  error_message: 'libdir must lie under the parent of bindir for the driver to run uninstalled',
)
lit = find_program(llvm_bindir / 'lit', 'lit', required: tests)
if not lit.found()
  subdir_done()
endif

features = []
foreach part, built : parts
  features += built ? [part] : []
endforeach
if get_option('b_sanitize') != 'none'
  features += 'sanitized'
endif
if meson.version().version_compare('>= 0.63') and get_option('pkgconfig.relocatable')
  features += 'relocatable-pkg-config'
endif

subdir('unit')
subdir('fuzz')
if parts['spirv-amd']
  subdir('run/kernel')
  jansson = dependency('jansson', required: tests)
  if jansson.found() and vulkan_loader.found()
    features += 'vulkan-launcher'
    subdir('launcher')
    foreach suite : ['loose', 'builtins', 'vulkan', 'hlsl', 'hip', 'radv']
      subdir('run' / suite)
    endforeach
    subdir('gpu-check')
  endif
endif

configure_file(
  input: 'lit.site.cfg.py.in',
  output: 'lit.site.cfg.py',
  configuration: {
    'BUILD': meson.project_build_root(),
    'SOURCE': meson.project_source_root(),
    'PREFIX': get_option('prefix'),
    'LLVM_BINDIR': llvm_bindir,
    'FEATURES': ' '.join(features),
  },
)
test('lit', lit, args: ['-sv', meson.current_build_dir()], timeout: 0)
