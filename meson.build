project(
  'gantry',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wshadow',
  language: 'c',
)

cc = meson.get_compiler('c')
glib = dependency('glib-2.0', version: '>= 2.74')
xxhash = dependency('libxxhash')
llvm_major = '22'

# Each plugin installs into plugin_root/NAME, laid out as its folder of the build tree is.
plugin_root = get_option('libdir') / 'gantry'

add_project_arguments('-DGANTRY_LLVM_MAJOR="@0@"'.format(llvm_major), language: 'c')

subdir('api')
subdir('core')
subdir('plugins/host-elf')
subdir('plugins/amdgpu')
subdir('plugins/spirv-amd')
subdir('plugins/nvptx/src')
subdir('tests')
