package syncer

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/jobctl/jobctl/diff"
	"github.com/jobctl/jobctl/internal/syncer/webhook"
	"github.com/jobctl/jobctl/internal/text/printable"
	"github.com/jobctl/jobctl/rollout"
)

// superseded is the result of a run that a newer spec cut short.
const superseded rollout.Outcome = "superseded"

type metrics struct {
	registry                           *prometheus.Registry
	fetches, webhooks, rollouts, heals *prometheus.CounterVec
	durations                          prometheus.Histogram
}

func newMetrics(latest func() *status) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(statusCollector(latest), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A counter that starts at 0 lets an alert see its first increase.
	counter := func(name, help string, results ...rollout.Outcome) *prometheus.CounterVec {
		vec := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"result"})
		for _, result := range results {
			vec.WithLabelValues(string(result))
		}
		return vec
	}
	return &metrics{
		registry: registry,
		fetches:  counter("jobctl_git_fetches_total", "Polls of Git.", rollout.Succeeded, rollout.Errored),
		webhooks: counter("jobctl_webhooks_total", "Webhook requests.", rollout.Outcome(webhook.Accepted), rollout.Outcome(webhook.Unauthorized)),
		rollouts: counter("jobctl_rollouts_total", "Rollouts that this instance submitted.", rollout.Succeeded, rollout.Failed, rollout.Errored),
		heals:    counter("jobctl_heals_total", "Heals that this instance tried.", rollout.Healed, rollout.Exhausted),
		durations: promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
			Name: "jobctl_rollout_duration_seconds", Help: "Time from a submission to the rollout's end, or to healthy canaries.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 12),
		}),
	}
}

func (m *metrics) countFetch(err error) {
	result := rollout.Succeeded
	if err != nil {
		result = rollout.Errored
	}
	m.fetches.WithLabelValues(string(result)).Inc()
}

func (m *metrics) countRun(run lastRun, outcome rollout.Outcome, now time.Time) {
	if run.began.IsZero() {
		return
	}
	if run.healed {
		m.heals.WithLabelValues(string(outcome)).Inc()
	}
	if run.submitted {
		m.rollouts.WithLabelValues(string(outcome)).Inc()
	}
	if run.submitted && outcome != superseded {
		m.durations.Observe(now.Sub(run.began).Seconds())
	}
}

// Prometheus keeps the label "job" for itself.
var jobLabels = []string{"region", "namespace", "nomad_job"}

var (
	lastSyncDesc  = prometheus.NewDesc("jobctl_last_successful_sync_timestamp_seconds", "When a commit was last fetched, loaded without an error and compared with the cluster.", nil, nil)
	readyDesc     = prometheus.NewDesc("jobctl_ready", "1 while there is a commit and Nomad answers.", nil, nil)
	errorsDesc    = prometheus.NewDesc("jobctl_errors", "Files and jobs that cannot be applied.", nil, nil)
	jobsDesc      = prometheus.NewDesc("jobctl_jobs", "Jobs by health and by how they compare with Git.", []string{"health", "sync"}, nil)
	objectsDesc   = prometheus.NewDesc("jobctl_objects", "Objects by kind and by how they compare with Git.", []string{"kind", "sync"}, nil)
	missingDesc   = prometheus.NewDesc("jobctl_missing_allocations", "Allocations that a troubled job lacks.", jobLabels, nil)
	exhaustedDesc = prometheus.NewDesc("jobctl_heal_exhausted", "1 for a job that healing does not keep running.", jobLabels, nil)
	failingDesc   = prometheus.NewDesc("jobctl_failing", "1 for a job with a failing check, a task that keeps crashing or a failed last run, until it has recovered.", jobLabels, nil)
)

// statusCollector derives gauges from the published status, so that a job that
// has gone leaves no series behind.
type statusCollector func() *status

func (statusCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{lastSyncDesc, readyDesc, errorsDesc, jobsDesc, objectsDesc, missingDesc, exhaustedDesc, failingDesc} {
		out <- desc
	}
}

func (latest statusCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	s, ready := latest(), int64(0)
	if s.Ready {
		ready = 1
	}
	gauge(readyDesc, ready)
	gauge(lastSyncDesc, max(0, s.LastSync.Unix()))
	gauge(errorsDesc, int64(len(s.Errors)))
	for c, n := range countObjects(s.Objects) {
		gauge(objectsDesc, n, string(c.kind), string(c.sync))
	}

	type condition struct {
		health diff.Health
		sync   diff.Sync
	}
	counts := map[condition]int64{{diff.Healthy, diff.Synced}: 0}
	for _, j := range s.Jobs {
		counts[condition{j.Health, j.Sync}]++
		labels := []string{printable.Line(j.Region), printable.Line(j.Namespace), printable.Line(j.ID)}
		if j.Health.Troubled() {
			gauge(missingDesc, int64(max(0, j.Progress.Desired-j.Progress.Ready-j.Progress.Old)), labels...)
		}
		if j.failing {
			gauge(failingDesc, 1, labels...)
		}
		if j.exhausted {
			gauge(exhaustedDesc, 1, labels...)
		}
	}
	for c, n := range counts {
		gauge(jobsDesc, n, string(c.health), string(c.sync))
	}
}
