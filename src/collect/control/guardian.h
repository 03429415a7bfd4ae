/* SPDX-License-Identifier: MIT */
/*
 * Puts back what schedtop changed, however schedtop ends.
 *
 * The guardian is a forked copy of us in a session of its own, asleep on a pipe. If the pipe
 * closes without a word, we died, and it does the duties. It sees memory as it was when the duty
 * was added, so add the duty, with all that it needs, before making the change.
 */
#ifndef SCHEDTOP_COLLECT_CONTROL_GUARDIAN_H
#define SCHEDTOP_COLLECT_CONTROL_GUARDIAN_H

#include "base/error.h"

typedef void (*undo_fn)(void *context);

int guardian_add(undo_fn undo, void *context, struct error *error);
/* Does the duty here and now, if it is still owed, and relieves the guardian of it. */
void guardian_undo(undo_fn undo, void *context);
/* Relieves the guardian of a duty whose change was never made. */
void guardian_cancel(undo_fn undo, const void *context);

#endif
