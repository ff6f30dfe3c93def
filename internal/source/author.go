package source

// Describe returns a commit's author and subject, or "" for both if the source's clone lacks it.
func (s Source) Describe(commit string) (author, subject string) {
	if s.Ancestry.checkout == nil {
		return "", ""
	}
	return s.Ancestry.snapshot.Describe(commit)
}
