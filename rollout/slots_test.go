package rollout

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestSlotsGoToWhoeverStillWaitsOnceBelowTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, served := &slots{limit: 1}, make(chan string, 3)
		ask := func(ctx context.Context, name string) {
			go func() {
				if s.take(ctx) == nil {
					served <- name
				}
			}()
			synctest.Wait()
		}
		want := func(name string) {
			t.Helper()
			synctest.Wait()
			got := ""
			if len(served) > 0 {
				got = <-served
			}
			if got != name {
				t.Fatalf("%q got a slot, want %q", got, name)
			}
		}
		ask(t.Context(), "first")
		want("first")
		impatient, cancel := context.WithCancel(t.Context())
		ask(impatient, "impatient")
		ask(t.Context(), "last")
		cancel()
		s.takeAnyway()
		s.free()
		want("")
		s.free()
		want("last")
		if s.tryTake() {
			t.Error("a second slot was free")
		}
	})
}
