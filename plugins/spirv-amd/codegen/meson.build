llvm_libraries = run_command(
  llvm_config,
  ['--libs', '--system-libs', 'core', 'irreader', 'bitreader', 'linker', 'passes'],
  check: true,
)
llvm_libdir = run_command(llvm_config, '--libdir', check: true).stdout().strip()
llvm = declare_dependency(
  compile_args: ['-isystem', llvm_includedir],
  link_args: ['-L' + llvm_libdir] + llvm_libraries.stdout().split(),
)
# The dynamic loader finds a distribution's LLVM by itself.
llvm_rpath = llvm_libdir.startswith('/usr/lib') ? '' : llvm_libdir

spirv_tools = declare_dependency(
  dependencies: [
    cc.find_library('SPIRV-Tools', has_headers: ['spirv-tools/libspirv.h', 'spirv/unified1/spirv.h']),
    cc.find_library('stdc++'),
  ],
)

codegen_sources = files('generate.c', 'main.c', 'options.c')
codegen_args = [
  '-DGANTRY_VERSION="@0@"'.format(meson.project_version()),
  # The rows of the tables leave out the columns that do not concern them.
  '-Wno-missing-field-initializers',
]
codegen_dependencies = [
  glib,
  llvm,
  spirv_tools,
  xxhash.partial_dependency(compile_args: true, includes: true),
  cc.find_library('m'),
  dependency('threads'),
]

subdir('ir')
subdir('spirv')
subdir('legalize')
subdir('lower')
subdir('builtins')
subdir('kernel')
subdir('vulkan')
subdir('languages')

codegen = static_library(
  'codegen',
  codegen_sources,
  c_args: codegen_args,
  dependencies: codegen_dependencies,
)
gantry_spirv = executable(
  'gantry-spirv',
  builtins_library,
  link_whole: codegen,
  dependencies: codegen_dependencies,
  build_rpath: llvm_rpath,
  install_rpath: llvm_rpath,
  install: true,
  install_dir: spirv_amd_dir / 'codegen',
)

install_symlink(
  'gantry-spirv',
  pointing_to: plugins_from_bin / 'spirv-amd/codegen/gantry-spirv',
  install_dir: get_option('bindir'),
)
