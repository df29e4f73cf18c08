/* Goes through lo_open() and its kin, which check privileges and clean up after an abort. */
#include "pg/large_object.h"

#include "libpq/be-fsstubs.h"
#include "libpq/libpq-fs.h"
#include "utils/snapmgr.h"

/* One read cannot be interrupted. */
#define LARGEST_READ ((size_t) MIB)

typedef struct LargeObject
{
	ByteSource source;
	int descriptor;
} LargeObject;

static int64_t
seek(const LargeObject *object, int64_t offset, int whence)
{
	return DatumGetInt64(DirectFunctionCall3(be_lo_lseek64, Int32GetDatum(object->descriptor),
											 Int64GetDatum(offset), Int32GetDatum(whence)));
}

static size_t
read_at(ByteSource *source, int64_t offset, void *buffer, size_t size)
{
	LargeObject *object = (LargeObject *) source;

	if (offset >= source->size)
		return 0;
	seek(object, offset, SEEK_SET);
	return (size_t) lo_read(object->descriptor, buffer, (int) Min(size, LARGEST_READ));
}

ByteSource *
large_object_open(Oid oid, const char *name)
{
	LargeObject *object = palloc(sizeof(LargeObject));

	/* The statement's own snapshot would miss an object made in it, as by diagnose(lo_import()). */
	PushActiveSnapshot(GetTransactionSnapshot());
	object->descriptor = DatumGetInt32(
		DirectFunctionCall2(be_lo_open, ObjectIdGetDatum(oid), Int32GetDatum(INV_READ)));
	PopActiveSnapshot();
	object->source =
		(ByteSource){.name = name, .size = seek(object, 0, SEEK_END), .read_at = read_at};
	return &object->source;
}

void
large_object_close(ByteSource *source)
{
	DirectFunctionCall1(be_lo_close, Int32GetDatum(((LargeObject *) source)->descriptor));
}
