package tui

import (
	"testing"

	"github.com/jobctl/jobctl/diff"
)

func TestSparklineEndsAtTheBounds(t *testing.T) {
	for want, v := range map[string]diff.Verification{
		"▁▄█": {Values: []float64{0, 0.5, 1}, Max: new(1.0)},
		"▁▁":  {Values: []float64{0, 0}, Max: new(0.0)},
		"█▁":  {Values: []float64{1, 0.99}, Min: new(0.99)},
		"▄█":  {Values: []float64{1, 2}},
	} {
		if got := sparkline(v); got != want {
			t.Errorf("%v gives %s, want %s", v.Values, got, want)
		}
	}
}
