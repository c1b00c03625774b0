core_arguments = ['-DGANTRY_VERSION="@0@"'.format(meson.project_version())]
dl = cc.find_library('dl', required: false)
core_needs = [api, glib, xxhash, dependency('inih'), dl, dependency('threads')]

core_library = static_library(
  'core',
  files(
    'args/args.c',
    'args/options.c',
    'args/response.c',
    'cache/dependencies.c',
    'cache/entry.c',
    'cache/memo.c',
    'cache/store.c',
    'cache/upkeep.c',
    'plan/binder.c',
    'plan/builder.c',
    'plan/context.c',
    'plan/defaults.c',
    'plan/graph.c',
    'plan/jobs.c',
    'plan/services.c',
    'plan/targets.c',
    'plugins/loader.c',
    'plugins/manifest.c',
    'plugins/registry.c',
    'process/forks.c',
    'process/janitor.c',
    'process/jobserver.c',
    'process/machine.c',
    'process/slots.c',
    'process/task.c',
    'run/execute.c',
    'run/runner.c',
    'support/arena.c',
    'support/error.c',
    'support/files.c',
    'support/words.c',
  ),
  c_args: core_arguments,
  gnu_symbol_visibility: 'hidden',
  dependencies: core_needs,
)
core = declare_dependency(
  link_with: core_library,
  include_directories: '.',
  compile_args: core_arguments,
  dependencies: core_needs,
)

# The driver builds these into the library that it preloads into its programs.
preload_sources = files(
  'process/preload/fork_server.c',
  'process/preload/processes.c',
  'process/preload/tracer.c',
)
preload_headers = include_directories('.')
