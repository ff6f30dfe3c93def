// Package report writes plans, statuses, histories, events and results as text,
// JSON and Markdown. Whatever came from a job or a file stays text in each.
// Secrets are masked before they get here.
package report
