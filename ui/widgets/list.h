/* SPDX-License-Identifier: MIT */
/*
 * A cursor in a list that is rebuilt for every frame. Once the user has moved it, it stays with
 * its row, which it knows by a key, however the rows are reordered. Zero-initialise one.
 */
#ifndef SCHEDTOP_UI_WIDGETS_LIST_H
#define SCHEDTOP_UI_WIDGETS_LIST_H

#include <stdint.h>

#include "ui/keys.h"
#include "ui/widgets/pen.h"

struct list {
	int count;
	int index;
	int top; /* the first row on the screen */
	struct area area;
	uint64_t key;
	enum {
		LIST_UNTOUCHED,
		LIST_MOVED,
		LIST_FOLLOWING
	} state;
};

typedef uint64_t (*key_fn)(const void *rows, int index);
typedef void (*row_fn)(const void *context, int index, struct pen pen);

/* Finds the cursor's row among this frame's, and scrolls to it. */
void list_update(struct list *list, struct area area, const void *rows, size_t count,
		 key_fn key_of);
/* Calls back for the rows that are on the screen. */
void list_draw(const struct list *list, row_fn draw, const void *context);

void list_go(struct list *list, int index);
void list_follow(struct list *list, uint64_t key);
/* Whether it was a movement. A click on the cursor's row is changed into ACTION_OPEN. */
bool list_act(struct list *list, struct request *request);

#endif
