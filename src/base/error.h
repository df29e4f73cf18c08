/* Raising an error, worded in PostgreSQL's style, from code that does not know the server. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/host.h"

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* The hint may be NULL. Neither it nor the message may quote the content of a log. */
extern _Noreturn void raise_error(ErrorKind kind, const char *hint, const char *format, ...)
	PRINTF_LIKE(3);

#endif
