// SPDX-License-Identifier: MIT
#include "store/folder/rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Whoever may read the files may also list the folder. */
static mode_t folder_mode(mode_t file_mode)
{
	const mode_t readers = file_mode & (S_IRGRP | S_IROTH);

	return S_IRWXU | readers | readers >> 2;
}

static int make_folder(const struct rotation_plan *plan, struct error *error)
{
	if (mkdir(plan->folder, S_IRWXU) ? errno != EEXIST
					 : chmod(plan->folder, folder_mode(plan->mode)) != 0)
		return error_errno(error, "cannot create the folder %s", plan->folder);
	return 0;
}

int rotation_open(struct rotation *rotation, const struct rotation_plan *plan,
		  const struct machine *machine, struct error *error)
{
	*rotation = (struct rotation){ .plan = *plan, .machine = machine };
	if (output_check_compression(error) || make_folder(plan, error))
		return -1;
	rotation->lock = folder_lock(plan->folder, error);
	if (rotation->lock < 0)
		return -1;
	if (!faccessat(rotation->lock, ".", W_OK | X_OK, AT_EACCESS))
		return 0;
	error_errno(error, "cannot create files in %s", plan->folder);
	close(rotation->lock);
	return -1;
}

static int end_file(struct rotation *rotation, struct error *error)
{
	const bool was_writing = rotation->writing;

	rotation->writing = false;
	return was_writing ? recorder_close(&rotation->recorder, error) : 0;
}

static int name_next_file(struct rotation *rotation, const struct sample *first,
			  struct error *error)
{
	struct folder_listing listing;

	if (folder_list(rotation->plan.folder, &listing, error))
		return -1;
	rotation->path =
		folder_name_file(rotation->plan.folder,
				 listing.count ? listing.files[listing.count - 1].serial + 1 : 1,
				 first->realtime_ns);
	retention_prune(&rotation->plan.keep, &listing);
	folder_listing_free(&listing);
	return 0;
}

static int begin_file(struct rotation *rotation, const struct sample *first, struct error *error)
{
	const uint64_t previous_id = rotation->last ? folder_file_id(rotation->path.text) : 0;
	const struct destination to = { .path = rotation->path.text, .mode = rotation->plan.mode };

	if (name_next_file(rotation, first, error) ||
	    recorder_open(&rotation->recorder, &to, rotation->machine, error))
		return -1;
	rotation->recorder.framer.note.file_id = folder_file_id(to.path);
	rotation->recorder.framer.note.previous_id = previous_id;
	rotation->writing = true;
	rotation->started_ns = first->monotonic_ns;
	return 0;
}

/* A file that someone has deleted would take samples that nobody could read. */
static bool file_is_done(const struct rotation *rotation, const struct sample *sample)
{
	const struct retention *keep = &rotation->plan.keep;
	struct stat status;

	if (fstat(rotation->recorder.fd, &status) || !status.st_nlink)
		return true;
	return rotation->recorder.nr_samples > 1 &&
	       ((uint64_t)status.st_size >= retention_file_size(keep) ||
		sample->monotonic_ns - rotation->started_ns > retention_file_age_ns(keep));
}

static int write_sample(struct rotation *rotation, const struct sample *sample,
			const struct preview *preview, struct error *error)
{
	const struct preview unknown = { 0 };
	struct sample marked = *sample;

	if (rotation->writing && file_is_done(rotation, sample) && end_file(rotation, error))
		return -1;
	if (!rotation->writing &&
	    (begin_file(rotation, rotation->last ? rotation->last : sample, error) ||
	     (rotation->last &&
	      recorder_add(&rotation->recorder, rotation->last, &unknown, error))))
		return -1;
	if (rotation->lost)
		marked.gap_before = rotation->lost;
	return recorder_add(&rotation->recorder, &marked, rotation->lost ? &unknown : preview,
			    error);
}

static void note_failure(struct rotation *rotation, int cause, const struct error *error)
{
	struct error ignored;

	if (!rotation->lost)
		warning("%s; recording goes on when it can", error->message);
	rotation->lost =
		cause == ENOSPC || cause == EDQUOT ? REASON_DISK_FULL : REASON_WRITE_FAILED;
	end_file(rotation, &ignored);
}

void rotation_add(struct rotation *rotation, struct sample *sample, const struct preview *preview)
{
	struct error error;
	const bool written = !write_sample(rotation, sample, preview, &error);
	const int cause = errno;

	sample_release(rotation->last);
	rotation->last = written ? sample_hold(sample) : NULL;
	if (!written) {
		note_failure(rotation, cause, &error);
	} else if (rotation->lost) {
		warning("recording again, in %s", rotation->path.text);
		rotation->lost = REASON_NONE;
	}
}

int rotation_close(struct rotation *rotation, struct error *error)
{
	const int result = end_file(rotation, error);

	sample_release(rotation->last);
	close(rotation->lock);
	return rotation->lost ? error_set(error, "%s: the last samples are lost, since %s",
					  rotation->plan.folder, reasons[rotation->lost].sentence)
			      : result;
}
