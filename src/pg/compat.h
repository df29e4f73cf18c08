/* The server's basic header, and all that differs between PostgreSQL 15 and 18. Include it first.
 */
#ifndef PG_COMPAT_H
#define PG_COMPAT_H

#include "postgres.h"

#include "fmgr.h"

/*
 * The server has SQL functions by three names that base/ uses too. Ours are not exported, so only
 * the declarations clash.
 */
#define array_length server_array_length
#define text_format server_text_format
#define text_starts_with server_text_starts_with
#include "utils/fmgrprotos.h"
#undef array_length
#undef text_format
#undef text_starts_with

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

/* base/number.h has the same figure, as a double. */
#include "portability/instr_time.h"
#undef NS_PER_MS
#else
extern PGDLLEXPORT void _PG_init(void); /* NOLINT(bugprone-reserved-identifier) */
#endif

/* Use this for PG_FUNCTION_INFO_V1, which exports the function itself only from version 16 on. */
#define SQL_FUNCTION(name)                                                                         \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                               \
	PG_FUNCTION_INFO_V1(name)

#if PG_VERSION_NUM >= 180000
#define run_portal(portal, receiver) PortalRun(portal, FETCH_ALL, true, receiver, receiver, NULL)
#else
#define run_portal(portal, receiver)                                                               \
	PortalRun(portal, FETCH_ALL, true, true, receiver, receiver, NULL)
#endif

#if PG_VERSION_NUM < 150001
#define InitMaterializedSRF SetSingleFuncCall
#endif

#endif
