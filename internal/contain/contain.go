// Package contain keeps a fault in jobctl to the job that met it. No caller can recover
// in another goroutine, and one odd job must not end a daemon, strand the leases of
// other jobs or leave a terminal raw.
package contain

import "fmt"

// Panic turns a panic into *err. It must be deferred itself.
func Panic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a fault in jobctl: %v; please report it, with what `jobctl status` prints", cause)
	}
}
