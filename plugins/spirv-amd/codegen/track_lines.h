/* Shared by the toolchains and the generator. */
#ifndef GANTRY_CODEGEN_TRACK_LINES_H
#define GANTRY_CODEGEN_TRACK_LINES_H

/* This option asks for the remarks of the passes whose name is empty, so it prints none. Its side
 * effect is that clang puts source lines in the IR, without any other debug information. */
#define TRACK_LINES "-Rpass=^$"

#endif
