codegen_sources += files(
  'cast.c',
  'constant.c',
  'control.c',
  'function.c',
  'instruction.c',
  'interface.c',
  'lower.c',
  'types.c',
)
