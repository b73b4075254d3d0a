// Spends its time in a method that has no frame of its own.
package main

type basket struct{ sum uint64 }

//go:noinline
func (b *basket) add() {
	for i := uint64(0); i < 100000000; i, b.sum = i+1, b.sum*31+i {
	}
}

//go:noinline
func shop() {
	new(basket).add()
}

func main() {
	shop()
}
