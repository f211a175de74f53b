/* Keeps an optimising compiler busy for a fraction of a second, on little data. */
#define TIMES4(x) x x x x
#define STEP                                 \
	if (a & b)                           \
		a = a * 31 + table[b & 255]; \
	else                                 \
		b ^= a >> 3;

unsigned mix(const unsigned *table, unsigned a, unsigned b)
{
	TIMES4(TIMES4(TIMES4(TIMES4(STEP))))
	return a + b;
}
