/* SPDX-License-Identifier: MIT */
/*
 * One shared copy of each CPU mask, domain name, cgroup path and process description. Equal
 * things get the same address, so they compare as pointers.
 *
 * A machine has few masks and domain names, so those are kept until the program ends. Cgroups and
 * processes come and go without end, so those are kept only while an intern_set holds them. A
 * sample's set holds all that the sample points to, and an interval's likewise. Whatever keeps
 * such a pointer for longer adds it to a set of its own.
 */
#ifndef SCHEDTOP_BASE_INTERN_H
#define SCHEDTOP_BASE_INTERN_H

#include <stddef.h>
#include <stdint.h>

/* These copies last until the program ends. */
const void *intern(const void *bytes, size_t size);
const char *intern_text(const char *text);
/*
 * Frees every copy, for programs that read unrelated inputs without end. Every intern_set must have
 * been freed first.
 */
void intern_forget_all(void);

/* Zero-initialise one. */
struct intern_set {
	struct interned **held; /* may list a copy more than once */
	size_t count;
	uint64_t id;
};

/* These copies last at least until the set is freed. */
const void *intern_in(struct intern_set *set, const void *bytes, size_t size);
const char *intern_text_in(struct intern_set *set, const char *text);
/* Holds a copy that is interned already, or does nothing for NULL. Returns @copy. */
const void *intern_hold(struct intern_set *set, const void *copy);
void intern_hold_all(struct intern_set *set, const struct intern_set *other);
/* Releases the set's copies. The set is then empty, and may be used again. */
void intern_set_free(struct intern_set *set);

/* The memory that the set and its copies take, counting shared copies in full. */
size_t intern_set_bytes(const struct intern_set *set);
/* The memory that all the copies take. */
size_t intern_bytes(void);

#endif
