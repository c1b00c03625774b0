executable(
  'unit-tests',
  'arguments.c',
  'formats.c',
  'includes.c',
  'main.c',
  'manifest.c',
  dependencies: core,
)
