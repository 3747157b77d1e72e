// Comes last in every CPU build, to close what games/kit/portable.h opened.
#ifdef __clang__
#pragma clang attribute pop
#endif
