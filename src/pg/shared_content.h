/* The configurations and call stacks of a run, which are stored once per distinct content. */
#ifndef PG_SHARED_CONTENT_H
#define PG_SHARED_CONTENT_H

#include "pg/row_writer.h"

#include "model/run.h"

typedef struct SharedContent SharedContent;

extern const RowLayout configuration_layout;
extern const RowLayout call_stack_layout;

/* Each distinct content that is asked for below goes to one of the writers, once. */
extern SharedContent *shared_create(const Run *run, RowWriter *configurations,
									RowWriter *call_stacks);

/* The id of what is worth keeping of these, or NULL if nothing is. Both take NULL. */
extern const pg_uuid_t *shared_configuration(SharedContent *shared, const Properties *properties);
extern const pg_uuid_t *shared_call_stack(SharedContent *shared, const char *stack);

/* An object of the properties as they may be stored: withheld, or scrubbed and shortened. */
extern Jsonb *shared_properties_json(const SharedContent *shared, const Properties *properties);

#endif
