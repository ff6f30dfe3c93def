package record

import "time"

// A SuspensionEnd says when the suspension that began at Since is over. Both are Unix times.
type SuspensionEnd struct {
	Since int64 `json:"since"`
	Until int64 `json:"until"`
}

// SuspendedUntil returns the zero time unless the job has a suspension that ends by itself.
func (r Record) SuspendedUntil() time.Time {
	end := r.Notes.SuspensionEnd
	if end.Until == 0 || end.Since != r.Suspension.Since {
		return time.Time{}
	}
	return time.Unix(end.Until, 0).UTC()
}

// SuspensionOver reports whether the record holds a suspension whose time has run out.
func (r Record) SuspensionOver(now time.Time) bool {
	until := r.SuspendedUntil()
	return !until.IsZero() && !now.Before(until)
}

// Unsuspended returns the record without its suspension.
func (r Record) Unsuspended() Record {
	r.Suspension, r.Notes.SuspensionEnd = Suspension{}, SuspensionEnd{}
	return r
}
