/* SPDX-License-Identifier: MIT */
/* The former name, until its last user has changed over. */
#include "model/interval/summed_sample.h"
