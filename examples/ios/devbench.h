#pragma once

#ifdef __cplusplus
extern "C" {
#endif

// Call first: sends stdout and stderr to the log that devbench reads.
void devbench_begin(void);

// Call last: tells devbench that the launch is over, and exits. Any status but 0 is a failure.
void devbench_end(int status);

#ifdef __cplusplus
}
#endif
