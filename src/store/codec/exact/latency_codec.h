/* SPDX-License-Identifier: MIT */
#include "store/codec/latency_codec.h"
