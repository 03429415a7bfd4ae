/* SPDX-License-Identifier: MIT */
/* Moved: include model/groups/selection.h instead. */
#include "model/groups/selection.h"
