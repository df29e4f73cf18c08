/* What the server looks for when it loads the library. Nothing here needs preloading. */
#include "pg/compat.h"

#include "utils/guc.h"

#include "pg/settings.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	settings_define();
	MarkGUCPrefixReserved("sparkimpact");
}
