package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jobctl/jobctl/internal/policy"
	"github.com/jobctl/jobctl/internal/text/printable"
)

var headlines = map[policy.Alert]string{
	policy.AlertFailed:            "failed",
	policy.AlertFailing:           "is failing",
	policy.AlertAwaitingPromotion: "has healthy canaries awaiting promotion",
	policy.AlertHealExhausted:     "could not be healed",
	policy.AlertRecovered:         "recovered",
	policy.AlertDeployed:          "was deployed",
	policy.AlertDriftCorrected:    "had drifted, and was corrected",
	policy.AlertPruned:            "was pruned",
}

// Topic is a job or, without one, a subject: a file, Git or Nomad.
type Topic struct {
	Namespace string `json:"namespace,omitempty"`
	Job       string `json:"job,omitempty"`
	Subject   string `json:"subject,omitempty"`
}

// Notice is the condition of a topic.
type Notice struct {
	Kind policy.Alert `json:"event"`
	Topic
	Project string `json:"project,omitempty"`
	Target  string `json:"target,omitempty"`
	Commit  string `json:"commit,omitempty"`
	// Reason must hold no secret.
	Reason string `json:"reason,omitempty"`
	// Episode tells a new occurrence from one that goes on, as a spec's hash does.
	Episode string `json:"-"`
}

// Slack folds a message at 4,000 characters.
const (
	maxName   = 200
	maxReason = 1500
)

// message is what is posted. Chat servers read "text", and skip the rest.
type message struct {
	Text string `json:"text"`
	Notice
}

func (n Notice) message() message {
	name := n.Subject
	if n.Job != "" {
		name = n.Namespace + "/" + n.Job
	}
	text := code(name) + " " + cmp.Or(headlines[n.Kind], string(n.Kind))
	if n.Project != "" {
		text += " in " + code(n.Project)
	}
	if n.Target != "" {
		text += " on target " + code(n.Target)
	}
	if n.Commit != "" {
		text += " at " + code(fmt.Sprintf("%.7s", n.Commit))
	}
	if n.Reason = fmt.Sprintf("%.*s", maxReason, n.Reason); n.Reason != "" {
		text += "\n```\n" + inert.Replace(printable.Text(n.Reason)) + "\n```"
	}
	return message{text, n}
}

// Inside code, only a backtick can get out, and only Slack's <...> can mention
// or link. Look-alikes serve both servers; Mattermost would show "&lt;" as it is.
var inert = strings.NewReplacer("`", "'", "<", "‹")

func code(s string) string {
	return "`" + inert.Replace(printable.Line(fmt.Sprintf("%.*s", maxName, s))) + "`"
}
