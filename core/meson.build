# The driver finds its plugins from its own place, so an installed tree can be moved.
plugins_from_bin = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / plugin_root,
  check: true,
).stdout().strip()

core_arguments = [
  '-DGANTRY_VERSION="@0@"'.format(meson.project_version()),
  '-DGANTRY_PLUGINS_FROM_BIN="@0@"'.format(plugins_from_bin),
]
core_needs = [api, glib, xxhash, dependency('inih'), dependency('dl'), dependency('threads')]

core_library = static_library(
  'core',
  files(
    'args/args.c',
    'args/languages.c',
    'args/options.c',
    'args/response.c',
    'cache/cc1_options.c',
    'cache/compile.c',
    'cache/entry.c',
    'cache/facts.c',
    'cache/front_end.c',
    'cache/includes.c',
    'cache/layer.c',
    'cache/layer_check.c',
    'cache/loaded.c',
    'cache/memo.c',
    'cache/name_set.c',
    'cache/preamble.c',
    'cache/spelling.c',
    'cache/store.c',
    'cache/survey.c',
    'cache/toolchain_headers.c',
    'cache/upkeep.c',
    'cache/uses.c',
    'cache/verify.c',
    'driver/build.c',
    'driver/check_plugin.c',
    'driver/check_slots.c',
    'driver/command_line.c',
    'driver/plain.c',
    'driver/reports.c',
    'formats/archive.c',
    'formats/bitcode.c',
    'formats/bundle.c',
    'formats/depfile.c',
    'formats/elf.c',
    'formats/package.c',
    'plan/archs.c',
    'plan/bind.c',
    'plan/bundle_tools.c',
    'plan/clang_tool.c',
    'plan/cuda.c',
    'plan/defaults.c',
    'plan/dependencies.c',
    'plan/hip.c',
    'plan/linked_code.c',
    'plan/linker_wrapper.c',
    'plan/naming.c',
    'plan/offload.c',
    'plan/openmp.c',
    'plan/packages.c',
    'plan/phases.c',
    'plan/planner.c',
    'plan/print.c',
    'plan/programs.c',
    'plan/relocatable.c',
    'plan/request.c',
    'plan/selectors.c',
    'plan/services.c',
    'plan/targets.c',
    'plan/unit_id.c',
    'plugins/loader.c',
    'plugins/manifest.c',
    'plugins/registry.c',
    'run/builtins.c',
    'run/execute.c',
    'run/explain.c',
    'run/forks.c',
    'run/janitor.c',
    'run/jobserver.c',
    'run/machine.c',
    'run/repeats.c',
    'run/runner.c',
    'run/slots.c',
    'run/task.c',
    'support/arena.c',
    'support/difference.c',
    'support/error.c',
    'support/files.c',
    'support/words.c',
  ),
  c_args: core_arguments,
  dependencies: core_needs,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: '.',
  compile_args: core_arguments,
  dependencies: core_needs,
)

gantry = executable('gantry', 'main.c', dependencies: core, install: true)

# It is loaded into other programs, which have no sanitizer's runtime.
tracer = shared_module(
  'tracer',
  'preload/fork_server.c',
  'preload/processes.c',
  'preload/tracer.c',
  name_prefix: '',
  dependencies: dependency('dl'),
  gnu_symbol_visibility: 'hidden',
  c_args: ['-fno-sanitize=all', '-fno-delete-null-pointer-checks']
  + cc.get_supported_arguments('-Wno-nonnull-compare'),
  link_args: '-fno-sanitize=all',
  install: true,
  install_dir: plugin_root,
)

# These links give the build tree the installed tree's shape, if that fits inside it.
build_root = meson.project_build_root()
own_folder = meson.current_build_dir() / plugins_from_bin
run_command('mkdir', '-p', build_root / 'plugins', check: true)
runs_uninstalled = not plugins_from_bin.startswith('../../')
if runs_uninstalled
  run_command('mkdir', '-p', fs.parent(own_folder), check: true)
  run_command('ln', '-sfnr', build_root / 'plugins', own_folder, check: true)
endif
run_command('ln', '-sfnr', tracer.full_path(), build_root / 'plugins' / 'tracer.so', check: true)

run_command('ln', '-sfn', 'gantry', meson.current_build_dir() / 'gantry-clang++', check: true)
install_symlink('gantry-clang++', pointing_to: 'gantry', install_dir: get_option('bindir'))
