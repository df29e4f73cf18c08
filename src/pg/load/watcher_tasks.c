/* The processes that the watcher starts: one for a pass over a source, and one for retention. */
#include "pg/load/background.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_db_role_setting.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/load/directory.h"
#include "pg/load/source.h"
#include "pg/settings.h"

extern PGDLLEXPORT void sparkimpact_pass_main(Datum database);
extern PGDLLEXPORT void sparkimpact_retention_main(Datum database);

static void
connect_as_superuser(Datum database)
{
	background_begin();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database), InvalidOid, 0);
	background_set_defaults();
}

/* NULL if it has been changed or deleted meanwhile. */
static const Source *
own_source(void)
{
	const List *sources = sources_read();
	ListCell *cell;

	foreach (cell, sources)
	{
		const Source *source = lfirst(cell);

		if (memcmp(&source->id, MyBgworkerEntry->bgw_extra, sizeof(pg_uuid_t)) == 0)
			return source;
	}
	return NULL;
}

/*
 * The role may be one that cannot log in, so this does what logging in would: ALTER ROLE can give
 * it its own log_directories and limits.
 */
static void
become_role(const char *name)
{
	Oid role = get_role_oid(name, false);
	Relation settings = table_open(DbRoleSettingRelationId, AccessShareLock);
	Snapshot snapshot = RegisterSnapshot(GetCatalogSnapshot(DbRoleSettingRelationId));

	ApplySetting(snapshot, MyDatabaseId, role, settings, PGC_S_DATABASE_USER);
	ApplySetting(snapshot, InvalidOid, role, settings, PGC_S_USER);
	UnregisterSnapshot(snapshot);
	table_close(settings, AccessShareLock);
	background_become(role);
}

static void
record_failure(const Pass *pass)
{
	const ErrorData *error;

	MemoryContextSwitchTo(TopMemoryContext);
	error = CopyErrorData();
	FlushErrorState();
	AbortOutOfAnyTransaction();

	background_connect_spi();
	background_become(GetSessionUserId());
	pass_fail(pass, error->message);
}

void
sparkimpact_pass_main(Datum database)
{
	const Source *source;
	Pass *pass;

	connect_as_superuser(database);
	background_connect_spi();

	/* What describes the pass has to outlast an error in it. */
	MemoryContextSwitchTo(TopMemoryContext);
	source = own_source();
	if (!source)
		return;
	pass = pass_create(directory_name(source->path), source->labels);
	pass->watched = true;
	pgstat_report_activity(STATE_RUNNING, psprintf("loading event logs from %s", source->path));

	PG_TRY();
	{
		become_role(source->role);
		directory_load(pass, 1);
	}
	PG_CATCH();
	{
		record_failure(pass);
	}
	PG_END_TRY();
	background_disconnect_spi();
}

/* A procedure can commit only in a portal, as if a client had called it. */
static void
run_call(const char *sql)
{
	MemoryContext context;
	Portal portal;
	List *plans;

	StartTransactionCommand();
	context = MemoryContextSwitchTo(TopMemoryContext);
	PushActiveSnapshot(GetTransactionSnapshot());
	plans = pg_plan_queries(
		pg_analyze_and_rewrite_fixedparams(linitial(pg_parse_query(sql)), sql, NULL, 0, NULL), sql,
		0, NULL);
	PopActiveSnapshot();
	portal = CreateNewPortal();
	PortalDefineQuery(portal, NULL, sql, CMDTAG_CALL, plans, NULL);
	PortalStart(portal, NULL, 0, InvalidSnapshot);
	MemoryContextSwitchTo(context);
	run_portal(portal, None_Receiver);
	PortalDrop(portal, false);
	CommitTransactionCommand();
}

void
sparkimpact_retention_main(Datum database)
{
	const char *call;

	connect_as_superuser(database);
	MemoryContextSwitchTo(TopMemoryContext);
	call = settings_prune_call();
	if (!call)
		return;
	pgstat_report_activity(STATE_RUNNING, call);
	run_call(call);
}
