/* Shared by the toolchains and the generator. */
#ifndef GANTRY_CODEGEN_TRACK_LINES_H
#define GANTRY_CODEGEN_TRACK_LINES_H

/* Asks clang for the remarks of no pass. It then tracks lines, but emits no debug information. */
#define TRACK_LINES "-Rpass=^$"

#endif
