// SPDX-License-Identifier: MIT
#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "parse/time_spec.h"
#include "store/archive.h"

#define LONGEST_FILE_NS (3600 * NS_PER_S)
#define LARGEST_FILE (64 * MIB)
/* Each file gets at most 1/8 of a --keep limit, so that deleting one loses only a little. */
#define FILES_IN_A_LIMIT 8
#define NAME_TIME "%Y%m%dT%H%M%S"

/* "2G", "2GB" and "2GiB" are all 2^31 bytes. Gives 0 if the text is no size. */
static uint64_t parse_size(struct span text)
{
	static const char units[] = "KMGTkmgt";
	char number[32], *unit;
	const char *found;
	double count;

	span_copy(number, sizeof(number), text);
	count = strtod(number, &unit);
	found = *unit ? strchr(units, *unit++) : NULL;
	if (!found || (*unit && strcasecmp(unit, "B") != 0 && strcasecmp(unit, "iB") != 0))
		return 0;
	return round_to_u64(count * (double)(UINT64_C(1024) << 10 * ((found - units) % 4)));
}

int retention_parse(struct retention *keep, const char *text, struct error *error)
{
	struct span rest = span_of(text), word;

	while (scan_until(&rest, ',', &word)) {
		const uint64_t size = parse_size(word);
		uint64_t age_ns = 0;
		const bool is_age = duration_parse(word, &age_ns) && age_ns;

		if (is_age && size)
			return error_set(
				error, "--keep %.*s could be an age or a size; say %.*sin or %.*sM",
				SPAN_QUOTE(word), SPAN_QUOTE(word), (int)word.length - 1,
				word.start);
		if (!is_age && !size)
			return error_set(
				error,
				"--keep takes an age or a size, such as 7d, 12h, 500M or 2G, not '%s'",
				text);
		*(is_age ? &keep->age_ns : &keep->size) = is_age ? age_ns : size;
	}
	return 0;
}

static uint64_t limit_of_a_file(uint64_t limit, uint64_t most)
{
	return limit ? MIN(limit / FILES_IN_A_LIMIT, most) : most;
}

static bool get_status(const char *path, struct statx *status)
{
	return !statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, status);
}

/* The time of the file's birth, or its inode on a file system that keeps no such time. */
static uint64_t birth_of(const struct statx *status)
{
	if (!(status->stx_mask & STATX_BTIME))
		return status->stx_ino;
	return (uint64_t)status->stx_btime.tv_sec * NS_PER_S + status->stx_btime.tv_nsec;
}

/*
 * The ID that is stored in a file's index. It is made from the file's name and time of birth, so a
 * copy of the file does not match the ID in it, and is never deleted as one of ours.
 */
static uint64_t file_id(const char *path, uint64_t birth)
{
	return span_hash(span_of(basename(path))) ^ birth;
}

static bool can_be_read(const char *path)
{
	struct archive archive;
	struct error ignored;

	if (archive_open(&archive, &path, 1, 0, &ignored))
		return false;
	archive_close(&archive);
	return true;
}

/*
 * Version 1's IDs hash only the name, so a copy matches its ID too. The file's times tell the two
 * apart. An original was born at about the time in its name, and was written to for long after. A
 * copy was born later than that, and was last written just after its birth.
 */
static bool is_version_1_copy(const char *path, const struct statx *status)
{
	const int64_t born_s = status->stx_btime.tv_sec;
	struct tm named = { 0 };

	if (!(status->stx_mask & STATX_BTIME) ||
	    !strptime(strrchr(path, '-') + 1, NAME_TIME, &named))
		return false;
	return born_s - timegm(&named) > status->stx_mtime.tv_sec - born_s + 1;
}

/* A file that a recorder wrote here, under the name that it still has. */
struct own_file {
	uint64_t size;
	struct note first, last; /* zeros if it has no notes */
};

static bool identify(const struct listed_file *file, struct own_file *own)
{
	struct statx status;

	if (!file->serial || !output_is_compressed(&(struct destination){ .path = file->path }) ||
	    !get_status(file->path, &status) || !S_ISREG(status.stx_mode))
		return false;
	*own = (struct own_file){ .size = status.stx_size };
	/*
	 * With no undamaged index note, the file is ours only if it is too damaged to replay. If it
	 * does replay, someone has compressed it anew, which drops the index, and it is not ours to
	 * delete.
	 */
	if (!indexed_file_end_notes(file->path, &own->first, &own->last))
		return !faccessat(AT_FDCWD, file->path, R_OK, AT_EACCESS) &&
		       !can_be_read(file->path);
	if (!own->last.of_version_1)
		return own->last.file_id == file_id(file->path, birth_of(&status));
	return own->last.file_id == file_id(file->path, 0) &&
	       !is_version_1_copy(file->path, &status);
}

/* How much time is known to have passed, added up while going from newer files to older ones. */
struct age {
	uint64_t ns;
	struct note_time reached;
};

/* The time between two boots is unknown, and counts as none. */
static void go_back_to(struct age *age, const struct note *note)
{
	if (!note->time.monotonic_ns)
		return;
	if (note->time.boot == age->reached.boot)
		age->ns += clamped_delta(note->time.monotonic_ns, age->reached.monotonic_ns);
	age->reached = note->time;
}

/* Deletes the files that are past a limit, leaving room for one more. */
static void prune(const struct retention *keep, const struct listing *listing,
		  const struct sample *now)
{
	uint64_t total = limit_of_a_file(keep->size, LARGEST_FILE);
	struct age age = { .reached = note_time_of(now) };

	for (size_t i = listing->count; i-- > 0 && (keep->age_ns || keep->size);) {
		const char *path = listing->files[i].path;
		struct own_file own;

		if (!identify(&listing->files[i], &own))
			continue;
		total += own.size;
		/*
		 * A finished file's age counts from its last note. An unfinished one may have
		 * samples after that note, so it keeps the age reached at the newer files.
		 */
		if (own.last.is_last)
			go_back_to(&age, &own.last);
		if (((keep->size && total > keep->size) ||
		     (keep->age_ns && age.ns > keep->age_ns)) &&
		    unlink(path))
			warning("cannot delete %s: %s", path, strerror(errno));
		go_back_to(&age, &own.last);
		go_back_to(&age, &own.first);
	}
}

static void unlock(struct folder *folder)
{
	if (folder->lock >= 0)
		close(folder->lock);
	folder->lock = -1;
}

static int make_and_lock(struct folder *folder, struct error *error)
{
	unlock(folder);
	if (output_make_folder(folder->path, error))
		return -1;
	folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->lock < 0)
		return error_errno(error, "cannot open the folder %s", folder->path);
	if (!flock(folder->lock, LOCK_EX | LOCK_NB) &&
	    !faccessat(folder->lock, ".", W_OK | X_OK, AT_EACCESS)) {
		output_mark_in_use(folder->lock);
		return 0;
	}
	if (errno == EWOULDBLOCK)
		error_set(error, "another schedtop is already recording in %s", folder->path);
	else
		error_errno(error, "cannot create files in %s", folder->path);
	unlock(folder);
	return -1;
}

int folder_open(struct folder *folder, const char *path, struct retention keep,
		const struct machine *machine, struct error *error)
{
	*folder = (struct folder){ .path = path, .keep = keep, .machine = machine, .lock = -1 };
	return output_check_compression(error) ? -1 : make_and_lock(folder, error);
}

/* False once what we have open has been deleted or renamed. */
static bool still_has_name(int fd, const char *path)
{
	struct stat held, named;

	return !fstat(fd, &held) && !stat(path, &named) && held.st_dev == named.st_dev &&
	       held.st_ino == named.st_ino;
}

static int end_file(struct folder *folder, struct error *error)
{
	bool still_there;

	if (!folder->writing)
		return 0;
	folder->writing = false;
	/* If someone has removed the file, nothing is lost by failing to finish it. */
	still_there = still_has_name(folder->recorder.output.fd, folder->file_path);
	return recorder_close(&folder->recorder, error) && still_there ? -1 : 0;
}

static void name_file(struct folder *folder, const struct listing *listing, uint64_t unix_ns)
{
	const time_t when = (time_t)(unix_ns / NS_PER_S);
	const uint64_t highest = listing->count ? listing->files[listing->count - 1].serial : 0;
	char stamp[32] = "";
	struct tm utc;

	if (gmtime_r(&when, &utc))
		strftime(stamp, sizeof(stamp), NAME_TIME, &utc);
	folder->serial = MAX(folder->serial, highest) + 1;
	folder->file_path[0] = '\0';
	TEXT_APPEND(folder->file_path, "%s/schedtop-%08" PRIu64 "-%sZ.jsonl.zst", folder->path,
		    folder->serial, stamp);
}

static int begin_file(struct folder *folder, const struct sample *first, struct error *error)
{
	struct note *note = &folder->recorder.note;
	const uint64_t previous_id = folder->last ? note->file_id : 0;
	struct listing listing;
	struct statx status;

	if ((!still_has_name(folder->lock, folder->path) && make_and_lock(folder, error)) ||
	    listing_make(&listing, folder->path, error))
		return -1;
	name_file(folder, &listing, first->realtime_ns);
	prune(&folder->keep, &listing, first);
	listing_free(&listing);
	if (recorder_open(&folder->recorder, &(struct destination){ .path = folder->file_path },
			  folder->machine, error))
		return -1;
	if (get_status(folder->file_path, &status))
		note->file_id = file_id(folder->file_path, birth_of(&status));
	note->previous_id = previous_id;
	folder->writing = true;
	folder->started_ns = first->monotonic_ns;
	return 0;
}

static bool file_is_done(const struct folder *folder, const struct sample *sample)
{
	const int fd = folder->recorder.output.fd;

	if (!still_has_name(fd, folder->file_path))
		return true;
	return folder->recorder.nr_samples > 1 &&
	       ((uint64_t)lseek(fd, 0, SEEK_CUR) >=
			limit_of_a_file(folder->keep.size, LARGEST_FILE) ||
		sample->monotonic_ns - folder->started_ns >
			limit_of_a_file(folder->keep.age_ns, LONGEST_FILE_NS));
}

static int write_sample(struct folder *folder, const struct sample *sample,
			const struct preview *preview, struct error *error)
{
	const struct preview unknown = { 0 };
	struct sample marked = *sample;

	if (folder->writing && file_is_done(folder, sample) && end_file(folder, error))
		return -1;
	if (!folder->writing &&
	    (begin_file(folder, folder->last ? folder->last : sample, error) ||
	     (folder->last && recorder_add(&folder->recorder, folder->last, &unknown, error))))
		return -1;
	if (folder->lost)
		marked.gap_before = folder->lost;
	return recorder_add(&folder->recorder, &marked, folder->lost ? &unknown : preview, error);
}

static void note_failure(struct folder *folder, int cause, const struct error *error)
{
	struct error ignored;

	if (!folder->lost)
		warning("%s; recording goes on when it can", error->message);
	folder->lost = cause == ENOSPC || cause == EDQUOT ? REASON_DISK_FULL : REASON_WRITE_FAILED;
	end_file(folder, &ignored);
}

void folder_add(struct folder *folder, struct sample *sample, const struct preview *preview)
{
	struct error error;
	const bool written = !write_sample(folder, sample, preview, &error);
	const int cause = errno;

	sample_release(folder->last);
	folder->last = written ? sample_hold(sample) : NULL;
	if (!written) {
		note_failure(folder, cause, &error);
	} else if (folder->lost) {
		warning("recording again, in %s", folder->file_path);
		folder->lost = REASON_NONE;
	}
}

int folder_close(struct folder *folder, struct error *error)
{
	const int result = end_file(folder, error);

	sample_release(folder->last);
	unlock(folder);
	return folder->lost ? error_set(error, "%s: the last samples are lost, since %s",
					folder->path, reasons[folder->lost].sentence)
			    : result;
}
