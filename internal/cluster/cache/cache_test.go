package cache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAValueIsSharedWhileItIsGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m Map[string, int]
		loads := 0
		for _, step := range []struct {
			after time.Duration
			key   string
			want  int
		}{{0, "a", 1}, {59 * time.Second, "a", 1}, {0, "b", 2}, {time.Second, "a", 3}} {
			time.Sleep(step.after)
			got, err := m.Get(t.Context(), step.key, For[int](time.Minute), func() (int, error) { loads++; return loads, nil })
			if got != step.want || err != nil {
				t.Errorf("%+v gave %d (%v)", step, got, err)
			}
		}
	})
}

func TestWhatAWaiterGets(t *testing.T) {
	outage := errors.New("outage")
	for name, tc := range map[string]struct {
		loaderLimit, waiterLimit time.Duration
		key                      string
		want                     error
		after                    time.Duration
	}{
		"the failure that it waited for":     {time.Hour, time.Hour, "a", outage, time.Minute},
		"the end of its own context":         {time.Hour, time.Second, "a", context.DeadlineExceeded, time.Second},
		"its own load if the other gives up": {time.Second, time.Hour, "a", nil, time.Second},
		"no wait for another key":            {time.Hour, time.Hour, "b", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var m Map[string, int]
				get := func(key string, limit, takes time.Duration, result error) error {
					ctx, cancel := context.WithTimeout(t.Context(), limit)
					defer cancel()
					_, err := m.Get(ctx, key, For[int](time.Hour), func() (int, error) {
						time.Sleep(min(takes, limit+time.Nanosecond))
						return 0, result
					})
					return err
				}
				go func() { _ = get("a", tc.loaderLimit, time.Minute, outage) }()
				synctest.Wait()
				began := time.Now()
				if err := get(tc.key, tc.waiterLimit, 0, nil); !errors.Is(err, tc.want) || time.Since(began).Round(time.Second) != tc.after {
					t.Errorf("got %v after %v", err, time.Since(began))
				}
				time.Sleep(time.Hour)
				if err := get("a", time.Hour, 0, nil); err != nil {
					t.Errorf("a later caller got the old failure: %v", err)
				}
			})
		})
	}
}
