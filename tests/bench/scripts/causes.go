// causes KIND: works in one known way until it is ended, and writes a byte for each unit of work.
package main

import (
	"log"
	"os"
	"sync"
	"sync/atomic"
)

type node struct{ left, right *node }

type account struct {
	sync.Mutex
	balance uint64
	_       [240]byte
}

var (
	accounts [2]account
	slots    = make([]uint64, 512)
	kept     *node
	recent   [64]*node
	sink     uint64
)

func tick() {
	os.Stdout.WriteString(".")
}

func compute(x uint64, rounds int) uint64 {
	for i := 0; i < rounds; i++ {
		x = (x^x>>29)*6364136223846793005 + 1
	}
	return x
}

func inTwoGoroutines(step func(int)) {
	work := func(index int) {
		for ; ; tick() {
			for i := 0; i < 50000; i++ {
				step(index)
			}
		}
	}
	go work(0)
	work(1)
}

func (a *account) deposit() {
	amount := compute(1, 40)
	a.Lock()
	a.balance = compute(a.balance+amount, 4)
	a.Unlock()
}

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

// 8 MiB stay alive and are never read, so only the collector cares how often it runs.
func allocate() {
	kept = tree(19)
	for ; ; tick() {
		for i := 0; i < 200; i++ {
			recent[i%len(recent)] = tree(8)
			sink = compute(sink, 4000)
		}
	}
}

func main() {
	switch os.Args[1] {
	case "adjacent_slots":
		inTwoGoroutines(func(index int) { atomic.AddUint64(&slots[index], 1) })
	case "distant_slots":
		inTwoGoroutines(func(index int) { atomic.AddUint64(&slots[64*index], 1) })
	case "one_mutex":
		inTwoGoroutines(func(int) { accounts[0].deposit() })
	case "own_mutex":
		inTwoGoroutines(func(index int) { accounts[index].deposit() })
	case "allocate":
		allocate()
	default:
		log.Fatalf("no kind is named %s", os.Args[1])
	}
}
