/* Elementwise programs on Bit arrays alone, which run 64 elements to a word and never unpack them. */
#ifndef CUMO_CPU_LOGIC_H
#define CUMO_CPU_LOGIC_H
#include "backend/backend.h"

bool cumo_is_packed_logic(const cumo_program *program);
bool cumo_cpu_packed_logic(cumo_call *call, const cumo_program *program);

#endif
