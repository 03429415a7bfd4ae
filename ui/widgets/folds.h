/* SPDX-License-Identifier: MIT */
/* Which branches of a tree the user has opened or closed, by keys that outlast the tree. */
#ifndef SCHEDTOP_UI_WIDGETS_FOLDS_H
#define SCHEDTOP_UI_WIDGETS_FOLDS_H

#include "base/map.h"

struct folds {
	struct map choices;
};

static inline bool folds_is_open(const struct folds *folds, uint64_t key, bool by_default)
{
	size_t open;

	return map_get(&folds->choices, key, &open) ? open : by_default;
}

static inline void folds_set(struct folds *folds, uint64_t key, bool open)
{
	map_set(&folds->choices, key, open);
}

static inline void folds_forget(struct folds *folds)
{
	map_free(&folds->choices);
	*folds = (struct folds){ 0 };
}

#endif
