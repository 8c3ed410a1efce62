// The limits of the real card.
#pragma once

#include "check/model.h"

// The current context's card, or the first one.
const struct gpu_model *card_model(void);
