codegen_sources += files(
  'diagnostics.c',
  'ir.c',
  'mangling.c',
  'map.c',
  'places.c',
  'reader.c',
  'wording.c',
)
