package template

import (
	"time"
	_ "time/tzdata" // so that a zone is known on every machine
)

// Now returns the time in UTC, which is the same throughout a run.
func (r *Run) Now() time.Time {
	r.volatile = true
	if n := r.sample; n > 0 { // every field differs among the samples, and so does each digit
		return time.Date(1991+11*n, time.Month(n+1), 3*n, 2*n+1, 5*n+4, 6*n-1, (n-1)*111111111, time.UTC)
	}
	return r.now
}

// instant reads a date as sprig does, which takes all that it does not know for now.
func (r *Run) instant(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case int:
		return time.Unix(int64(date), 0)
	case int32:
		return time.Unix(int64(date), 0)
	case int64:
		return time.Unix(date, 0)
	}
	return r.Now()
}

// Zone finds a time zone. The machine's own is taken to be UTC.
func Zone(name string) (*time.Location, error) {
	if name == "Local" {
		return time.UTC, nil
	}
	return time.LoadLocation(name)
}

func (r *Run) dateInZone(layout string, date any, zone string) string {
	location, err := Zone(zone)
	if err != nil {
		location = time.UTC
	}
	return r.instant(date).In(location).Format(layout)
}

func addClock(funcs Funcs, originals dict) {
	funcs["now"] = func(r *Run) any { return r.Now }
	funcs["dateInZone"] = func(r *Run) any { return r.dateInZone }
	funcs["date_in_zone"] = funcs["dateInZone"]
	funcs["date"] = func(r *Run) any {
		return func(layout string, date any) string { return r.dateInZone(layout, date, "UTC") }
	}
	funcs["htmlDate"] = func(r *Run) any {
		return func(date any) string { return r.dateInZone(time.DateOnly, date, "UTC") }
	}
	funcs["htmlDateInZone"] = func(r *Run) any {
		return func(date any, zone string) string { return r.dateInZone(time.DateOnly, date, zone) }
	}
	funcs["ago"] = func(r *Run) any {
		return func(date any) string { return r.Now().Sub(r.instant(date)).Round(time.Second).String() }
	}
	round := originals["durationRound"].(func(any) string)
	funcs["durationRound"] = func(r *Run) any {
		return func(duration any) string {
			if since, ok := duration.(time.Time); ok {
				duration = int64(r.Now().Sub(since))
			}
			return round(duration)
		}
	}
	mustToDate := func(layout, text string) (time.Time, error) { return time.ParseInLocation(layout, text, time.UTC) }
	funcs["mustToDate"] = Plain(mustToDate)
	funcs["toDate"] = Plain(func(layout, text string) time.Time {
		date, _ := mustToDate(layout, text)
		return date
	})
}
