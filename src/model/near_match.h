/* SPDX-License-Identifier: MIT */
/* The names that come closest to one that was mistyped, for an error message. */
#ifndef SCHEDTOP_MODEL_NEAR_MATCH_H
#define SCHEDTOP_MODEL_NEAR_MATCH_H

#include <stddef.h>

enum {
	MAX_NEAR_MATCHES = 3,
	NEAR_MATCH_SIZE = 160
};

/* Set @wanted, zero the rest, and offer every name that exists. */
struct near_matches {
	const char *wanted;
	struct near_match {
		char name[NEAR_MATCH_SIZE];
		size_t distance;
	} best[MAX_NEAR_MATCHES]; /* the closest first */
	size_t count;
	char hint[MAX_NEAR_MATCHES * (NEAR_MATCH_SIZE + 16)];
};

/* A name is near if a few edits make it the wanted one, or if one contains the other. */
void near_matches_offer(struct near_matches *matches, const char *name);
/* Compares @name, and suggests @spelling in its place. */
void near_matches_offer_as(struct near_matches *matches, const char *name, const char *spelling);
/* The end of a message: "; did you mean a, b or c?", or "" if no name was near. */
const char *near_matches_hint(struct near_matches *matches);

#endif
