project(
  'gantry',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: [
    'b_ndebug=if-release',
    'buildtype=release',
    'c_std=c11',
    'pkgconfig.relocatable=true',
    'warning_level=2',
  ],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wshadow',
  language: 'c',
)

cc = meson.get_compiler('c')
xxhash = dependency('libxxhash', version: '>= 0.8')
fs = import('fs')

llvm_major = '22'
llvm_config = find_program('llvm-config-' + llvm_major, required: false)
llvm_bindir = '/usr/lib/llvm-' + llvm_major / 'bin'
if llvm_config.found()
  llvm_bindir = run_command(llvm_config, '--bindir', check: true).stdout().strip()
endif

# Each plugin installs into plugin_root/NAME, laid out as its folder of the build tree is.
plugin_root = get_option('libdir') / 'gantry'

add_project_arguments('-DGANTRY_LLVM_MAJOR="@0@"'.format(llvm_major), language: 'c')

subdir('api')
subdir('compat')
subdir('core')
subdir('driver')
subdir('plugins')
subdir('packaging')
subdir('tests')

summary(parts, bool_yn: true, section: 'Parts')
