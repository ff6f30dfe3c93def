// Package volatile finds the values of a job that come from a random or clock function,
// and takes them from the running job where they could have been made the same way.
package volatile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"
	"golang.org/x/crypto/bcrypt"

	"github.com/jobctl/jobctl/internal/text/pattern"
	"github.com/jobctl/jobctl/spec/internal/eval"
)

// Keep returns a copy of job with live's random values. Samples are the same job
// with other random values: what differs among them is what may be kept. A string
// is kept only if the rest of it is unchanged and its hashes fit their passwords.
func Keep(job *api.Job, samples []*api.Job, hashes []eval.Bcrypt, live *api.Job) (*api.Job, error) {
	var trees []any
	for _, j := range slices.Concat([]*api.Job{job, live}, samples) {
		var tree any
		if err := recode(j, &tree); err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	kept := new(api.Job)
	return kept, recode(keeper{hashes}.merge(trees[0], trees[1], trees[2:]), kept)
}

func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	if _, tree := to.(*any); tree {
		dec.UseNumber()
	}
	return dec.Decode(to)
}

type keeper struct{ hashes []eval.Bcrypt }

func (k keeper) merge(want, live any, samples []any) any {
	switch want := want.(type) {
	case map[string]any:
		for key, v := range want {
			want[key] = k.merge(v, member(live, key), each(samples, func(s any) any { return member(s, key) }))
		}
	case []any:
		for i, v := range want {
			want[i] = k.merge(v, counterpart(live, want, i), each(samples, func(s any) any { return element(s, i) }))
		}
	case string:
		if text, ok := live.(string); ok && text != want && fits(want, text, samples) && k.sameInputs(want, text) {
			return text
		}
	default:
		if live != nil && slices.ContainsFunc(samples, func(s any) bool { return scalar(s) && s != want }) && scalar(live) {
			return live
		}
	}
	return want
}

// sameInputs reports whether live's hashes and certificates were made from what want's were.
func (k keeper) sameInputs(want, live string) bool {
	plainWant, plainLive := unbase64(want), unbase64(live)
	return k.verify(want, live) && k.verify(plainWant, plainLive) && sameCertificates(plainWant, plainLive)
}

func scalar(v any) bool {
	switch v.(type) {
	case json.Number, bool:
		return true
	}
	return false
}

func each(trees []any, pick func(any) any) []any {
	picked := make([]any, len(trees))
	for i, tree := range trees {
		picked[i] = pick(tree)
	}
	return picked
}

func member(tree any, key string) any {
	m, _ := tree.(map[string]any)
	return m[key]
}

func element(tree any, i int) any {
	if list, _ := tree.([]any); i < len(list) {
		return list[i]
	}
	return nil
}

// counterpart finds want[i] in the live list: by name, or else by position.
func counterpart(live any, want []any, i int) any {
	list, _ := live.([]any)
	name, _ := member(want[i], "Name").(string)
	named := func(e any) bool { other, _ := member(e, "Name").(string); return other == name }
	if name != "" && !named(element(live, i)) {
		if at := slices.IndexFunc(list, named); at >= 0 {
			return list[at]
		}
	}
	return element(live, i)
}

// fits reports whether live equals want wherever all the samples do.
func fits(want, live string, samples []any) bool {
	var texts []string
	for _, s := range samples {
		if text, ok := s.(string); ok {
			texts = append(texts, text)
		}
	}
	want, live, texts = withoutGeneratedPEM(want, live, texts)
	if slices.ContainsFunc(texts, func(t string) bool { return len(t) != len(want) }) {
		return sameEnds(want, live, texts)
	}
	if len(live) != len(want) {
		return false
	}
	for i := range len(want) {
		if live[i] != want[i] && !slices.ContainsFunc(texts, func(t string) bool { return t[i] != want[i] }) {
			return false
		}
	}
	return true
}

// sameEnds compares line by line, and takes all between the first and the last
// difference of a line as random.
func sameEnds(want, live string, samples []string) bool {
	wants, lives := strings.Split(want, "\n"), strings.Split(live, "\n")
	if len(wants) != len(lives) {
		return false
	}
	lines := make([][]string, len(samples))
	for i, s := range samples {
		if lines[i] = strings.Split(s, "\n"); len(lines[i]) != len(wants) {
			return false
		}
	}
	for n, line := range wants {
		prefix, suffix := line, line
		for _, sample := range lines {
			for !strings.HasPrefix(sample[n], prefix) {
				prefix = prefix[:len(prefix)-1]
			}
			for !strings.HasSuffix(sample[n], suffix) {
				suffix = suffix[1:]
			}
		}
		fixed := prefix == line && suffix == line
		if fixed && lives[n] != line || !strings.HasPrefix(lives[n], prefix) || !strings.HasSuffix(lives[n], suffix) {
			return false
		}
	}
	return true
}

// verify reports whether each hash in want has one of the same password in its
// place in live. It looks for the salt and sum alone, as the $ signs are often escaped.
func (k keeper) verify(want, live string) bool {
	const head = len("$2a$10$")
	for _, h := range k.hashes {
		tail := h.Hash[head:]
		at := strings.Index(want, tail)
		if at < 0 {
			continue
		}
		if at+len(tail) > len(live) || bcrypt.CompareHashAndPassword([]byte(h.Hash[:head]+live[at:at+len(tail)]), []byte(h.Password)) != nil {
			return false
		}
	}
	return true
}

var base64Run = pattern.Lazy(`[A-Za-z0-9+/]{80,}`)

// unbase64 decodes each part of text that is long enough to hold a hash.
func unbase64(text string) string {
	return base64Run().ReplaceAllStringFunc(text, func(run string) string {
		plain, _ := base64.RawStdEncoding.DecodeString(run)
		return string(plain)
	})
}
