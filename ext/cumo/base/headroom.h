/* How much more host memory the process could touch. The allocator cannot tell, since Linux promises more than it has.
 */
#ifndef CUMO_HEADROOM_H
#define CUMO_HEADROOM_H

/* In bytes, within the machine's memory and a container's limit. 0 when unknown. It reads files, so ask seldom. */
double cumo_host_headroom(void);

#endif
