/* The groups of kinds that the op table names. The includer defines BIT, SIGNED, UNSIGNED, FLOAT and COMPLEX. */
#ifndef CUMO_OP_KINDS_H
#define CUMO_OP_KINDS_H

#define INT(...) SIGNED(__VA_ARGS__) UNSIGNED(__VA_ARGS__)
#define REAL(...) INT(__VA_ARGS__) FLOAT(__VA_ARGS__)
#define ORDERED(...) BIT(__VA_ARGS__) REAL(__VA_ARGS__)

#endif
