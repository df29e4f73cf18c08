/* Formats an error and hands it to the host. */
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* On the stack, because the error may be that memory ran out. Room for two long paths. */
#define MESSAGE_SIZE 9000

void
raise_error(ErrorKind kind, const char *hint, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	int saved_errno = errno;
	va_list arguments;

	va_start(arguments, format);
	(void) vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	errno = saved_errno;
	host_raise(kind, message, hint);
}
