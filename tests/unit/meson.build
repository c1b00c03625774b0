executable(
  'unit-tests',
  'arguments.c',
  'compat.c',
  'formats.c',
  'includes.c',
  'main.c',
  'manifest.c',
  dependencies: driver,
)

executable('toy-model', 'toy_model.c', dependencies: core)
