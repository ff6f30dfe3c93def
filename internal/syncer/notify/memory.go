package notify

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/jobctl/jobctl/internal/cluster/nomad"
	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/policy"
)

// memory holds what was told of each topic in trouble.
type memory map[Topic]policy.Told

// note reports whether the notice changed the memory, and whether it is worth a message.
func (m memory) note(notice Notice) (changed, news bool) {
	told := m[notice.Topic]
	if told == nil {
		told = policy.Told{}
	}
	changed, news = told.Note(notice.Kind, notice.Episode)
	if len(told) == 0 {
		delete(m, notice.Topic)
	} else {
		m[notice.Topic] = told
	}
	return changed, news
}

// Digest returns a short name for s that fits in a Variable and its path.
func Digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("%x", sum[:8])
}

// Nomad may be what the notice is about, so it gets little time.
const shareTimeout = 3 * time.Second

// sharedMemory is a memory in a Nomad Variable.
type sharedMemory struct {
	client *nomad.Client
	path   string
}

type storedTopic struct {
	Topic
	Told policy.Told `json:"told"`
}

// Share keeps what was told in a Variable as well, so that neither a restart nor
// a second instance with the same owner and receiver repeats it.
func (n *Notifier) Share(ctx context.Context, client *nomad.Client, owner string) {
	if n == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, shareTimeout)
	defer cancel()
	shared := &sharedMemory{client, "jobctl/sync/" + Digest(owner+"\x00"+n.url)}
	told, _, _ := shared.load(ctx) // without it, only a recovery from before the start goes untold
	n.mu.Lock()
	defer n.mu.Unlock()
	maps.Copy(n.told, told)
	n.shared = shared
}

// claim reports whether this instance is the one to post. In doubt it is.
func (n *Notifier) claim(ctx context.Context, q queued) bool {
	if q.shared == nil {
		return q.news
	}
	ctx, cancel := context.WithTimeout(ctx, shareTimeout)
	defer cancel()
	news, err := q.shared.note(ctx, q.Notice)
	if err != nil {
		n.log.Warn("notification not recorded, so it may be repeated", "error", err)
		return q.news
	}
	return news
}

func (s *sharedMemory) load(ctx context.Context) (memory, uint64, error) {
	variable, err := s.client.Variable(ctx, job.Scope{}, s.path)
	if variable == nil || err != nil {
		return memory{}, 0, err
	}
	var stored []storedTopic
	_ = json.Unmarshal([]byte(variable.Items["topics"]), &stored) // what cannot be read is told again
	told := memory{}
	for _, t := range stored {
		if len(t.Told) > 0 {
			told[t.Topic] = t.Told
		}
	}
	return told, variable.ModifyIndex, nil
}

func (s *sharedMemory) note(ctx context.Context, notice Notice) (bool, error) {
	for {
		told, index, err := s.load(ctx)
		if err != nil {
			return false, err
		}
		changed, news := told.note(notice)
		if !changed {
			return false, nil
		}
		var stored []storedTopic
		for topic, kinds := range told {
			stored = append(stored, storedTopic{topic, kinds})
		}
		topics, err := json.Marshal(stored)
		if err != nil {
			return false, err
		}
		// Without a mark of its own, each of two equal writes would seem to have won.
		items := api.VariableItems{"format": "1", "topics": string(topics), "write": rand.Text()}
		if _, won, err := s.client.SwapVariable(ctx, job.Scope{}, s.path, items, index); won || err != nil {
			return news, err
		}
	}
}
