/* Describes, starts and sets up background workers. */
#include "pg/load/background.h"

#include "access/xact.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"

BackgroundWorker
background_describe(const char *type, const char *function)
{
	BackgroundWorker worker = {.bgw_flags =
								   BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
							   .bgw_start_time = BgWorkerStart_RecoveryFinished,
							   .bgw_restart_time = BGW_NEVER_RESTART,
							   .bgw_library_name = "$libdir/sparkimpact"};

	strlcpy(worker.bgw_name, type, BGW_MAXLEN);
	strlcpy(worker.bgw_type, type, BGW_MAXLEN);
	strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
	return worker;
}

BackgroundWorkerHandle *
background_start(BackgroundWorker *worker)
{
	BackgroundWorkerHandle *handle;

	worker->bgw_notify_pid = MyProcPid;
	return RegisterDynamicBackgroundWorker(worker, &handle) ? handle : NULL;
}

bool
background_has_ended(BackgroundWorkerHandle *handle)
{
	pid_t pid;

	return GetBackgroundWorkerPid(handle, &pid) == BGWH_STOPPED;
}

void
background_begin(void)
{
	/* The default handler exits from wherever the signal finds the process. */
	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	SetConfigOption("application_name", MyBgworkerEntry->bgw_type, PGC_USERSET, PGC_S_OVERRIDE);
}

void
background_set_defaults(void)
{
	SetConfigOption("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_OVERRIDE);
	SetConfigOption("default_transaction_isolation", "read committed", PGC_USERSET, PGC_S_OVERRIDE);
}

void
background_sleep(long ms)
{
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, ms, PG_WAIT_EXTENSION);
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}

void
background_connect_spi(void)
{
	StartTransactionCommand();
	PortalContext = TopMemoryContext;
	SPI_connect_ext(SPI_OPT_NONATOMIC);
}

void
background_disconnect_spi(void)
{
	SPI_finish();
	CommitTransactionCommand();
}

void
background_become(Oid role)
{
	SetCurrentRoleId(role, superuser_arg(role));
}
