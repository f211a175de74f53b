// records COUNT: the shape `records` of shapes.py.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strconv"
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	records := map[string][]int{}
	at := 0

	for i := 0; i < count; i++ {
		records["key"+strconv.Itoa(i)] = []int{i, i + 1}
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		for i := 0; i < 100000; i++ {
			at = (records["key"+strconv.Itoa(at)][0]*1664525 + 1013904223) % count
		}
		fmt.Println(at)
	}
}
