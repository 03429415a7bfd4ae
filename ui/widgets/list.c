// SPDX-License-Identifier: MIT
#include "ui/widgets/list.h"

#include "ui/widgets/page.h"

void list_update(struct list *list, struct area area, const void *rows, size_t count, key_fn key_of)
{
	list->area = area;
	list->count = (int)count;
	for (int i = 0; list->state == LIST_FOLLOWING && i < list->count; i++)
		if (key_of(rows, i) == list->key)
			list->index = i;
	list->index = CLAMP(list->index, 0, list->count - 1);
	if (list->state != LIST_UNTOUCHED && count)
		list_follow(list, key_of(rows, list->index));
	list->top = scroll_to(list->index, list->top, list->count, area.height);
}

void list_draw(const struct list *list, row_fn draw, const void *context)
{
	for (int i = list->top; i < MIN(list->count, list->top + list->area.height); i++) {
		const struct pen pen = pen_on_row(list->area, i - list->top);

		hotspot_add(pen, ACTION_SELECT, i);
		draw(context, i, pen);
		if (i == list->index)
			pen_select(pen);
	}
	draw_scrollbar(list->area, list->top, list->count, list->area.height);
}

void list_go(struct list *list, int index)
{
	list->index = index;
	list->state = LIST_MOVED;
}

void list_follow(struct list *list, uint64_t key)
{
	list->key = key;
	list->state = LIST_FOLLOWING;
}

bool list_act(struct list *list, struct request *request)
{
	const bool clicked = request->action == ACTION_SELECT;
	const int target = clicked ? request->argument
				   : movement_target(request->action, list->index, list->count,
						     list->area.height);

	if (clicked && target == list->index)
		request->action = ACTION_OPEN;
	else if (target >= 0)
		list_go(list, target);
	return target >= 0 && request->action != ACTION_OPEN;
}
