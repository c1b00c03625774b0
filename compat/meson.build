# All code that uses GLib gets it from here, and so is held to GLib 2.56.
glib = declare_dependency(
  dependencies: dependency('glib-2.0', version: '>= 2.56'),
  include_directories: '.',
  compile_args: ['-include', 'glib-compat.h'],
)
