// SPDX-License-Identifier: MIT
#include "ui/widgets/list.h"

#include "ui/widgets/hotspots.h"

int movement_target(enum action action, int line, int count, int page)
{
	switch (action) {
	case ACTION_UP:
		line--;
		break;
	case ACTION_DOWN:
		line++;
		break;
	case ACTION_PAGE_UP:
		line -= MAX(page - 1, 1);
		break;
	case ACTION_PAGE_DOWN:
		line += MAX(page - 1, 1);
		break;
	case ACTION_FIRST:
		line = 0;
		break;
	case ACTION_LAST:
		line = count;
		break;
	default:
		return -1;
	}
	return CLAMP(line, 0, count - 1);
}

int scroll_to(int line, int top, int count, int page)
{
	top = CLAMP(top, line - page + 1, line);
	return CLAMP(top, 0, count - page);
}

void draw_scrollbar(struct area area, int top, int count, int page)
{
	int length, start;

	if (count <= page || !area.width)
		return;
	length = MAX(area.height * page / count, 1);
	start = (int)((int64_t)(area.height - length) * top / (count - page));
	area = (struct area){ area.x + area.width, area.y, 1, area.height };
	for (int row = 0; row < area.height; row++) {
		struct pen pen = pen_on_row(area, row);

		if (row >= start && row < start + length)
			pen_repeat(&pen, STYLE_ACCENT, L'┃', 1);
	}
}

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
