/* CUDA 13 removed this header, which clang includes up to version 21. Its functions had been gone
 * since CUDA 12, so an empty one serves. */
