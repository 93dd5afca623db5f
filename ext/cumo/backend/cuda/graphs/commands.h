/* Commands as a CUDA graph, which costs the host one launch, and lets independent ones run side by side. */
#ifndef CUMO_CUDA_COMMANDS_H
#define CUMO_CUDA_COMMANDS_H
#include "backend/command.h"

extern const cumo_graph_functions cumo_cuda_graphs;

#endif
