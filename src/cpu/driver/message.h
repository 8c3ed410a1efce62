// The short messages that programs print for a status, in either API.
#pragma once

// NULL for a number that is no status.
const char *message_for_status(int status);
