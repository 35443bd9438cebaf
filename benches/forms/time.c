/* Classifies the digits on standard input. Prints the minimum time per sample, and the number that are correct. */

#include <math.h>
#include <stdio.h>
#include <time.h>

/* The last column is the label. */
enum { ROW_COUNT = 1797, COLUMN_COUNT = 65, ROUND_COUNT = 30 };

int digit(const double *x);

int main(void) {
    static double rows[ROW_COUNT][COLUMN_COUNT];
    double min_microseconds = INFINITY;
    int correct_count = 0;
    for (int cell = 0; cell < ROW_COUNT * COLUMN_COUNT; cell++) {
        if (scanf("%lf,", &rows[cell / COLUMN_COUNT][cell % COLUMN_COUNT]) != 1) return 1;
    }
    for (int round_index = 0; round_index < ROUND_COUNT; round_index++) {
        clock_t start = clock();
        correct_count = 0;
        for (int row = 0; row < ROW_COUNT; row++) correct_count += digit(rows[row]) == rows[row][COLUMN_COUNT - 1];
        double microseconds = (double)(clock() - start) / CLOCKS_PER_SEC * 1e6 / ROW_COUNT;
        if (microseconds < min_microseconds) min_microseconds = microseconds;
    }
    printf("%.1f µs, %d correct\n", min_microseconds, correct_count);
}
