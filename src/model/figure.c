/* Sets of figures, from the table in figure.h. */
#include "stalltop/model/figure.h"

figure_mask figures_with(enum figure_flag flag)
{
	figure_mask mask = 0;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->flags & flag)
			mask |= figure_bit(figure);
	return mask;
}

figure_mask figures_summed(enum figure_over_rows over_rows)
{
	figure_mask mask = 0;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->over_rows == over_rows)
			mask |= figure_bit(figure);
	return mask;
}
