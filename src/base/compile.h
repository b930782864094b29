#pragma once

/* Recognises a command that compiles one source file, whose needs follow that file far more than
 * the command's many flags. */

#include "base/signature.h"

/* Returns the file's whole path, and sets the signature; or NULL for any other command. The levels
 * of match are then the same file at the same optimization, the same file, files of its language
 * and size, and its language. A file that changes its size keeps its first two keys. */
char *compile_recognise(const char *const *argv, const char *directory, FileSize file_size,
                        Signature *signature);
