# The driver finds its plugins from its own place, so an installed tree can be moved.
plugins_from_bin = run_command(
  'realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'),
  get_option('prefix') / plugin_root,
  check: true,
).stdout().strip()

driver_library = static_library(
  'driver',
  files(
    'build.c',
    'check_plugin.c',
    'check_slots.c',
    'clang/assembly.c',
    'clang/back_end.c',
    'clang/batches.c',
    'clang/cc1_options.c',
    'clang/chain.c',
    'clang/checkout.c',
    'clang/choice.c',
    'clang/compile.c',
    'clang/demand.c',
    'clang/depfiles.c',
    'clang/devices.c',
    'clang/difference.c',
    'clang/early_instances.c',
    'clang/embedding.c',
    'clang/family.c',
    'clang/fragments.c',
    'clang/front_end.c',
    'clang/header_search.c',
    'clang/includes.c',
    'clang/isa_version.c',
    'clang/kernels.c',
    'clang/languages.c',
    'clang/launcher.c',
    'clang/layer.c',
    'clang/layer_check.c',
    'clang/loaded.c',
    'clang/machine_options.c',
    'clang/messages.c',
    'clang/name_set.c',
    'clang/naming.c',
    'clang/option_table.c',
    'clang/parse.c',
    'clang/pieces.c',
    'clang/placement.c',
    'clang/preamble.c',
    'clang/preprocessed.c',
    'clang/processors.c',
    'clang/profile.c',
    'clang/programs.c',
    'clang/ptx.c',
    'clang/query.c',
    'clang/records.c',
    'clang/relabel.c',
    'clang/remote_job.c',
    'clang/repeats.c',
    'clang/request.c',
    'clang/resume.c',
    'clang/roots.c',
    'clang/spelling.c',
    'clang/survey.c',
    'clang/tool.c',
    'clang/toolchain_headers.c',
    'clang/tree.c',
    'clang/unit_id.c',
    'clang/unwinding.c',
    'clang/uses.c',
    'clang/verify.c',
    'clang/watch.c',
    'command_line.c',
    'compile_commands.c',
    'explain.c',
    'formats/archive.c',
    'formats/bitcode.c',
    'formats/bitstream.c',
    'formats/builtins.c',
    'formats/bundle.c',
    'formats/depfile.c',
    'formats/elf.c',
    'formats/ir_text.c',
    'formats/msgpack.c',
    'formats/object.c',
    'formats/package.c',
    'formats/paths.c',
    'formats/pch.c',
    'models/archs.c',
    'models/bindings.c',
    'models/bundle_tools.c',
    'models/cuda.c',
    'models/hip.c',
    'models/linked_code.c',
    'models/linker_wrapper.c',
    'models/models.c',
    'models/offload.c',
    'models/openmp.c',
    'models/packages.c',
    'models/relocatable.c',
    'models/selectors.c',
    'plain.c',
    'planning.c',
    'print.c',
    'reports.c',
  ),
  dependencies: core,
)
driver = declare_dependency(link_with: driver_library, include_directories: '.', dependencies: core)

place = '-DGANTRY_PLUGINS_FROM_BIN="@0@"'.format(plugins_from_bin)
gantry = executable('gantry', 'main.c', c_args: place, dependencies: driver, install: true)
executable(
  'gantry-worker',
  files('worker/compiler.c', 'worker/main.c'),
  c_args: place,
  dependencies: driver,
  install: true,
)

# These two are loaded into other programs, which have no sanitizer's runtime.
confine = shared_module(
  'confine',
  'worker/confine.c',
  name_prefix: '',
  include_directories: '.',
  dependencies: xxhash.partial_dependency(compile_args: true, includes: true),
  gnu_symbol_visibility: 'hidden',
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
  install: true,
  install_dir: plugin_root,
)
tracer = shared_module(
  'tracer',
  preload_sources,
  include_directories: preload_headers,
  name_prefix: '',
  dependencies: dl,
  gnu_symbol_visibility: 'hidden',
  c_args: [
    '-DPASSES_ENVIRONMENT_ON="LLVMContextCreate"',
    '-fno-sanitize=all',
    '-fno-delete-null-pointer-checks',
  ]
  + cc.get_supported_arguments('-Wno-nonnull-compare'),
  link_args: '-fno-sanitize=all',
  install: true,
  install_dir: plugin_root,
)

# Only --compile-commands loads this, so that no other call pays for the JSON library.
jansson = dependency('jansson', required: get_option('compile-commands'))
driver_modules = [tracer, confine]
if jansson.found()
  driver_modules += shared_module(
    'database',
    files('formats/database.c', 'formats/paths.c'),
    name_prefix: '',
    dependencies: [core, jansson],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: plugin_root,
  )
endif

# These links give the build tree the installed tree's shape, if that fits inside it.
build_root = meson.project_build_root()
own_folder = meson.current_build_dir() / plugins_from_bin
run_command('mkdir', '-p', build_root / 'plugins', check: true)
runs_uninstalled = not plugins_from_bin.startswith('../../')
if runs_uninstalled
  run_command('mkdir', '-p', fs.parent(own_folder), check: true)
  run_command('ln', '-sfnr', build_root / 'plugins', own_folder, check: true)
endif
foreach module : driver_modules
  run_command('ln', '-sfnr', module.full_path(), build_root / 'plugins', check: true)
endforeach

run_command('ln', '-sfn', 'gantry', meson.current_build_dir() / 'gantry-clang++', check: true)
install_symlink('gantry-clang++', pointing_to: 'gantry', install_dir: get_option('bindir'))
