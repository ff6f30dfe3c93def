package record

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSteeringsKeepTheNewestThatFit(t *testing.T) {
	s := Steerings{}.With(7, "pause", "Ann on call").With(71, "abort", "bo").With(7, "resume", "cy")
	if got, want := s.Of(7), []Steering{{"pause", "Ann on call"}, {"resume", "cy"}}; !slices.Equal(got, want) {
		t.Fatalf("got %v", got)
	}
	for index := range uint64(20) {
		s = s.With(1_000_000+index, "rollback", strings.Repeat("€", 100))
	}
	stored, err := json.Marshal(s)
	if err != nil || len(stored) > 130 || len(s.Of(1_000_019)) != 1 || s.Of(7) != nil {
		t.Fatalf("got %s, %v", stored, err)
	}
}

func TestTheEndOfOneSuspensionDoesNotEndAnother(t *testing.T) {
	r := Record{Suspension: Suspension{By: "ann", Since: 10}, Notes: Notes{SuspensionEnd: SuspensionEnd{Since: 10, Until: 20}}}
	if r.SuspensionOver(time.Unix(19, 0)) || !r.SuspensionOver(time.Unix(20, 0)) {
		t.Error("it does not end at its time")
	}
	r.Suspension.Since = 15 // as the first release leaves it
	if r.SuspensionOver(time.Unix(20, 0)) {
		t.Error("the note of an earlier suspension has ended it")
	}
}
