project(
  'gantry',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 0.61',
  default_options: [
    'b_ndebug=if-release',
    'buildtype=release',
    'c_std=c11',
    'warning_level=2',
  ] + (meson.version().version_compare('>= 0.63') ? ['pkgconfig.relocatable=true'] : []),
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

# The LLVM that the SPIR-V generator links, and whose clang compiles its libraries. The tests use its
# tools too. LLVM 22 is taken where there is one, since HLSL needs it; otherwise the newest.
llvm_candidates = [get_option('llvm-config')]
if llvm_candidates == ['']
  llvm_candidates = ['llvm-config', '/opt/rocm/llvm/bin/llvm-config']
  foreach major : range(19, 31)
    llvm_candidates += 'llvm-config-@0@'.format(major)
  endforeach
endif
llvm_major = 0
llvm_bindir = '/usr/lib/llvm-22/bin'
foreach name : llvm_candidates
  answer = run_command('sh', '-c', '"$0" --version --bindir --includedir', name, check: false)
  if answer.returncode() != 0 or llvm_major == 22
    continue
  endif
  answer = answer.stdout().split('\n')
  major = answer[0].split('.')[0].to_int()
  is_whole = fs.exists(answer[2] / 'llvm-c/Core.h')
  foreach tool : ['clang', 'opt', 'llvm-as', 'llvm-extract', 'llvm-link']
    is_whole = is_whole and fs.exists(answer[1] / tool)
  endforeach
  if is_whole and major >= 19 and (major == 22 or major > llvm_major)
    llvm_config = name
    llvm_major = major
    llvm_bindir = answer[1]
    llvm_includedir = answer[2]
  endif
endforeach

# Each plugin installs into plugin_root/NAME, laid out as its folder of the build tree is.
plugin_root = get_option('libdir') / 'gantry'

add_project_arguments(
  '-DGANTRY_LLVM_MAJOR="@0@"'.format(llvm_major),
  '-DGANTRY_LLVM_BINDIR="@0@"'.format(llvm_bindir),
  language: 'c',
)

subdir('api')
subdir('compat')
subdir('core')
subdir('driver')
subdir('plugins')
subdir('packaging')
subdir('tests')

summary(parts, bool_yn: true, section: 'Parts')
