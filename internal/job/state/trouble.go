package state

import (
	"slices"

	"github.com/jobctl/jobctl/internal/job/health"
)

// Troubled returns the allocations of the live spec that have failed and are not
// replaced, are unhealthy, struggle or fail a check, oldest first.
func (s *State) Troubled() []health.Alloc {
	return slices.DeleteFunc(s.TroubledIn(s.Version()), func(a health.Alloc) bool {
		return a.NextAllocation != "" || (!a.Wanted() && a.JobVersion != s.Version())
	})
}

// TroubledIn is Troubled for the spec of any version, with the replaced ones.
func (s *State) TroubledIn(version uint64) (allocs []health.Alloc) {
	for _, a := range s.Allocs {
		ours := s.SpecOfAlloc(a) == s.SpecOf(version)
		if s.Kind().Finishes() {
			ours = a.JobVersion == version || (version == s.Version() && slices.Contains(s.KeptFailures, a.ID))
		}
		if ours && (a.Troubled() || s.Role(a) == Crashed) {
			allocs = append(allocs, a)
		}
	}
	return allocs
}
