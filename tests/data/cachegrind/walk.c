/* Walks a matrix both ways. */
#define SIDE 512

static volatile int matrix[SIDE][SIDE];

static void by_rows(void)
{
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			matrix[row][column] = row;
}

static int by_columns(void)
{
	int sum = 0;

	for (int column = 0; column < SIDE; column++)
		for (int row = 0; row < SIDE; row++)
			sum += matrix[row][column];
	return sum;
}

int main(void)
{
	by_rows();
	return by_columns() == 0;
}
