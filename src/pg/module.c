/* What the server looks for when it loads the library. Only the watcher needs preloading. */
#include "pg/compat.h"

#include "utils/guc.h"

#include "pg/load/watcher.h"
#include "pg/settings.h"

PG_MODULE_MAGIC;

void
_PG_init(void)
{
	settings_define();
	watcher_register();
	MarkGUCPrefixReserved("sparkimpact");
}
