// SPDX-License-Identifier: MIT
#include "ui/widgets/hotspots.h"

#include "base/memory.h"

static struct hotspot {
	struct area area;
	struct request request;
} * hotspots;
static size_t count, allocated;

void hotspots_clear(void)
{
	count = 0;
}

void hotspot_add_area(struct area area, enum action action, int argument)
{
	if (!area.width || !area.height)
		return;
	if (count == allocated)
		(void)ARRAY_APPEND(hotspots, allocated);
	hotspots[count++] = (struct hotspot){ area, { action, argument } };
}

void hotspot_add(struct pen pen, enum action action, int argument)
{
	hotspot_add_area((struct area){ pen.x, pen.y, pen.room, 1 }, action, argument);
}

struct request hotspot_at(int x, int y)
{
	for (size_t i = count; i--;) {
		const struct area area = hotspots[i].area;

		if (x >= area.x && x < area.x + area.width && y >= area.y &&
		    y < area.y + area.height)
			return hotspots[i].request;
	}
	return (struct request){ ACTION_NONE, 0 };
}
