/* Whole files, in and out. Any failure ends the program. */
#ifndef SUPPORT_FILES_H
#define SUPPORT_FILES_H

#include "base/text.h"

extern Str file_read(const char *path);
extern void file_write(const char *path, Str bytes);

#endif
