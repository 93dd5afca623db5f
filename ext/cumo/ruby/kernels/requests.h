/* Defines Cumo::CUDA's calls of NVRTC and the driver. Starts neither. */
#ifndef CUMO_RUBY_REQUESTS_H
#define CUMO_RUBY_REQUESTS_H

void cumo_rb_init_requests(void);

#endif
