lit = find_program(llvm_bindir / 'lit', 'lit', required: get_option('tests'))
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
if get_option('pkgconfig.relocatable')
  features += 'relocatable-pkg-config'
endif

subdir('unit')
subdir('fuzz')
if parts['spirv-amd']
  subdir('run/kernel')
  jansson = dependency('jansson', required: get_option('tests'))
  if jansson.found() and vulkan_loader.found()
    features += 'vulkan-launcher'
    foreach suite : ['builtins', 'vulkan', 'hlsl', 'hip']
      subdir('run' / suite)
    endforeach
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
