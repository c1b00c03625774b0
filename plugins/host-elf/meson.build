# Offload bundles name the host as clang spells it.
host_clang = find_program('clang-@0@'.format(llvm_major), 'clang', required: false)
if host_clang.found() and not meson.is_cross_build()
  host_triple = run_command(host_clang, '-dumpmachine', check: true).stdout().strip()
else
  host_triple = host_machine.cpu_family() + '-unknown-linux-gnu'
endif

shared_module(
  'host-elf',
  'plugin.c',
  name_prefix: '',
  dependencies: api,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_root / 'host-elf',
)
configure_file(
  input: 'host-elf.ini.in',
  output: 'host-elf.ini',
  configuration: {'HOST_TRIPLE': host_triple},
  install_dir: plugin_root / 'host-elf',
)
