package lab

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// The range lies below Nomad's dynamic ports and the kernel's ephemeral ones,
// so nothing takes a port while its agent is down.
const (
	firstPort = 12000
	portPairs = 3500
)

// A reservation keeps a port from other labs by listening on the even port
// below it. The kernel ends it when the process dies.
type reservation struct {
	port  int
	guard net.Listener
}

func (r reservation) release() { _ = r.guard.Close() }

func reservePort() (reservation, error) {
	offset := rand.IntN(portPairs)
	for i := range portPairs {
		even := firstPort + 2*((offset+i)%portPairs)
		guard, err := net.Listen("tcp", loopback(even))
		if err != nil {
			continue
		}
		r := reservation{even + 1, guard}
		if probe, err := net.Listen("tcp", loopback(r.port)); err == nil {
			return r, probe.Close()
		}
		r.release()
	}
	return reservation{}, errors.New("no free port on 127.0.0.1")
}

// FreePort returns a loopback port on which nothing listens, reserved until the test ends.
func FreePort(t testing.TB) int {
	t.Helper()
	r, err := reservePort()
	Must(t, err)
	t.Cleanup(r.release)
	return r.port
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
