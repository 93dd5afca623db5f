/* Logic on contiguous Bit arrays needs no unpacking: it can run on whole words. */
#ifndef CUMO_WORDWISE_H
#define CUMO_WORDWISE_H
#include "kernel/program.h"

/* Rewrites a laid-out program to take 32 points at a time, if it only combines, copies or counts bits. */
void cumo_program_pack_bits(cumo_program *program);

#endif
