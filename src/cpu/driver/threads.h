// What the program's threads are doing.
#pragma once

struct thread_census {
    unsigned awake;  // running, or waiting for something that may come from outside, such as a time or input
    unsigned asleep; // until another thread wakes them
};

// The program's threads, this one among them.
struct thread_census threads_count(void);
