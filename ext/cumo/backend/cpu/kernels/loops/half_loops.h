/* The few loops of one 16-bit float dtype, whose token the includer defines as CUMO_DTYPE. */

DEFINE_LOOP(F(loop_widen), OP1(float, T), F(widen)(x))
DEFINE_LOOP(F(loop_narrow), OP1(T, float), F(narrow)(x))
DEFINE_LOOP(F(loop_nearly_equal), OP2(BOOL, T, T), F(nearly_equal)(x, y))
DEFINE_LOOP(F(loop_to_key), OP1(cumo_uint32, T), F(to_key)(x))
DEFINE_LOOP(F(loop_from_key), OP1(T, cumo_uint32), F(from_key)(x))

static const cumo_loop_table F(loops) = {
    .ops = {[CUMO_OP_NEARLY_EQ] = F(loop_nearly_equal),
            [CUMO_OP_TO_KEY] = F(loop_to_key),
            [CUMO_OP_FROM_KEY] = F(loop_from_key)},
    .casts_to = {[CUMO_SFLOAT] = F(loop_widen)},
    .narrow = F(loop_narrow),
};

#undef CUMO_DTYPE
