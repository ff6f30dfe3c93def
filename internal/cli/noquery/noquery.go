// Package noquery keeps Bubble Tea from asking the terminal for its background
// while the program initialises. Where no answer comes, that stalls every
// command for five seconds.
//
// Go initialises packages in the order of their paths, each as soon as its
// imports are done. This one needs only os, so it precedes Bubble Tea, which
// needs os/signal. It must import nothing else. Other packages may see TERM=dumb
// in their own init, so no public package may import it.
package noquery

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it from the init of a package that imports Bubble Tea.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
