/* A breadth-first walk that holds one directory open at a time. */
#include "input/walk.h"

#include <dirent.h>
#include <errno.h>

#include "base/map.h"
#include "base/number.h"
#include "input/names.h"
#include "input/source.h"

#define US_PER_SECOND 1e6
#define NS_PER_US 1000

typedef struct Walk
{
	Arena *arena;
	Arena *scratch; /* for one directory */
	PathOpener opener;
	LogVisitor visit;
	void *context;
	TextVec queue;
	NameTable entered; /* device and inode numbers */

	/* Where there is no opener: the entries of each folder. */
	NameTable given_folders;
	VEC(EntryVec) given_entries;
} Walk;

typedef struct ListedFile
{
	const char *path;
	NameKind kind;
	int64_t size;
	int64_t modified_us;
} ListedFile;

typedef struct Listing
{
	VEC(ListedFile) files;
	TextVec folders;
	size_t counts[NAME_KINDS];
	bool has_eventlog_folder;
} Listing;

static ListedEntry
entry_of_status(const char *path, const struct stat *status)
{
	int64_t seconds_us = as_integer((double) status->st_mtim.tv_sec * US_PER_SECOND);

	return (ListedEntry){path, S_ISDIR(status->st_mode), status->st_size,
						 saturating_add(seconds_us, status->st_mtim.tv_nsec / NS_PER_US)};
}

static void
add_entry(Walk *walk, Listing *listing, ListedEntry entry)
{
	const char *name = path_base(entry.path);
	NameKind kind = name_kind(name);

	if (kind == NAME_LITTER)
		return;
	if (entry.is_folder)
	{
		listing->has_eventlog_folder |= text_is(name, "eventlog");
		vec_push(walk->scratch, &listing->folders, entry.path);
		return;
	}
	listing->counts[kind]++;
	vec_push(walk->scratch, &listing->files,
			 (ListedFile){entry.path, kind, entry.size, entry.modified_us});
}

static void
list_entry(Walk *walk, const OpenPath *folder, const char *name, Listing *listing)
{
	const char *path = text_format(walk->scratch, "%s%s%s", folder->source.name,
								   text_is(folder->source.name, "/") ? "" : "/", name);
	struct stat status;

	/* Opening it will tell what is wrong, or find that Spark has just renamed it. */
	if (fstatat(folder->descriptor, name, &status, 0) != 0)
		memset(&status, 0, sizeof(status));
	add_entry(walk, listing, entry_of_status(path, &status));
}

static bool
list_given_folder(Walk *walk, const char *path, Listing *listing)
{
	int64_t folder = names_find(&walk->given_folders, str_of(path));

	if (is_known(folder))
		vec_foreach (entry, &walk->given_entries.items[folder])
			add_entry(walk, listing, *entry);
	return true;
}

/* Lists nothing for a directory that was entered before. False, with errno set, on failure. */
static bool
list_folder(Walk *walk, const char *path, Listing *listing)
{
	OpenPath *folder = path_try_open(walk->scratch, path, walk->opener);
	size_t entered_before = walk->entered.names.count;
	uint64_t identity[2];
	struct dirent *entry;

	if (!folder || !(folder->listing = fdopendir(folder->descriptor)))
		return false;
	identity[0] = folder->status.st_dev;
	identity[1] = folder->status.st_ino;
	names_add(walk->arena, &walk->entered, (Str){(const char *) identity, sizeof(identity)});
	if (walk->entered.names.count == entered_before)
		return true;
	while (errno = 0, (entry = readdir(folder->listing)))
	{
		host_check_interrupts();
		list_entry(walk, folder, entry->d_name, listing);
	}
	return errno == 0;
}

/* FOUND_FILE if the directory is not itself a log. */
static FoundKind
folder_kind(const Listing *listing)
{
	const size_t *counts = listing->counts;

	if (counts[NAME_ROLLING_PART] > 0 ||
		(counts[NAME_ROLLING_MARKER] > 0 && counts[NAME_OTHER] == 0))
		return FOUND_ROLLING;

	/* Among other logs, a file that happens to be called "eventlog" is one of them. */
	if (counts[NAME_DATABRICKS_OLDER] > 0 ||
		(counts[NAME_DATABRICKS_NEWEST] > 0 && counts[NAME_OTHER] == 0))
		return FOUND_DATABRICKS;
	return FOUND_FILE;
}

static bool
belongs_to(FoundKind folder, NameKind file)
{
	return folder != FOUND_FILE && file != NAME_OTHER;
}

static bool
visit_file(Walk *walk, const ListedFile *file)
{
	FoundLog found = {.path = file->path,
					  .size = file->size,
					  .modified_us = file->modified_us,
					  .in_progress = name_is_in_progress(file->path)};

	host_check_interrupts();
	vec_push(walk->scratch, &found.parts, file->path);
	return walk->visit(&found, walk->context);
}

static bool
visit_logs(Walk *walk, const char *path, const Listing *listing)
{
	FoundLog whole = {.kind = folder_kind(listing), .path = path};

	/* Databricks leaves no sign of having finished. */
	whole.in_progress = whole.kind == FOUND_DATABRICKS;
	vec_foreach (file, &listing->files)
		if (belongs_to(whole.kind, file->kind))
		{
			accumulate(&whole.size, file->size);
			whole.modified_us = larger(whole.modified_us, file->modified_us);
			if (file->kind != NAME_ROLLING_MARKER)
				vec_push(walk->scratch, &whole.parts, file->path);
			else
				whole.in_progress = name_is_in_progress(file->path);
		}
	if (whole.kind != FOUND_FILE && !walk->visit(&whole, walk->context))
		return false;
	vec_foreach (file, &listing->files)
		if (!belongs_to(whole.kind, file->kind) && file->kind != NAME_ROLLING_MARKER &&
			!visit_file(walk, file))
			return false;
	return true;
}

static bool
walk_folder(Walk *walk, const char *path)
{
	/* What Databricks delivers beside the event logs of a cluster. */
	static const char *const cluster_output[] = {"driver", "executor", "init_scripts", NULL};
	Listing listing = {0};

	host_check_interrupts();
	arena_reset(walk->scratch);
	if (!(walk->opener ? list_folder : list_given_folder)(walk, path, &listing))
		return walk->visit(&(FoundLog){.kind = FOUND_UNREADABLE, .path = path, .error = errno},
						   walk->context);
	vec_foreach (folder, &listing.folders)
		if (!listing.has_eventlog_folder || !text_is_one_of(path_base(*folder), cluster_output))
			vec_push(walk->arena, &walk->queue, text_copy(walk->arena, str_of(*folder)));
	return visit_logs(walk, path, &listing);
}

static void
walk_from(Walk *walk, ListedEntry root)
{
	Str name = str_of(root.path);

	walk->scratch = arena_child(walk->arena);
	while (name.length > 1 && str_ends_with(name, "/"))
		name.length--;
	if (root.is_folder)
		vec_push(walk->arena, &walk->queue, text_copy(walk->arena, name));
	else
		visit_file(walk, &(ListedFile){root.path, NAME_OTHER, root.size, root.modified_us});
	for (size_t i = 0; i < walk->queue.count; i++)
		if (!walk_folder(walk, walk->queue.items[i]))
			break;
	arena_destroy(walk->arena);
}

void
walk_logs(Arena *arena, const char *root, PathOpener opener, LogVisitor visit, void *context)
{
	Walk walk = {.arena = arena_child(arena), .opener = opener, .visit = visit, .context = context};

	walk_from(&walk, entry_of_status(root, &path_open(walk.arena, root, opener)->status));
}

void
walk_entries(Arena *arena, const EntryVec *entries, LogVisitor visit, void *context)
{
	Walk walk = {.arena = arena_child(arena), .visit = visit, .context = context};

	vec_foreach (entry, entries)
	{
		int64_t folder = names_add(walk.arena, &walk.given_folders, path_folder(entry->path));

		host_check_interrupts();
		if ((size_t) folder == walk.given_entries.count)
			vec_add(walk.arena, &walk.given_entries);
		vec_push(walk.arena, &walk.given_entries.items[folder], *entry);
	}
	walk_from(&walk, entries->items[0]);
}
