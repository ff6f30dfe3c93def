package report

import "github.com/jobctl/jobctl/diff"

var verificationTones = map[diff.VerificationState]tone{
	diff.VerificationPlanned: dim, diff.VerificationRunning: cyan, diff.VerificationNoEvidence: yellow, diff.VerificationPassed: green,
}

func (n *notes) addVerifications(all []diff.Verification) {
	for _, v := range all {
		n.add(verificationTones[v.State], "verify", v.Name+": "+v.Summary)
	}
}
