package spec

import (
	"errors"
	"io/fs"

	"github.com/hashicorp/nomad/api"
)

type Project struct {
	Name             string
	Target           Target
	Sensitive        []string
	Specs, Others    []*Spec
	Narrowed         bool
	Errors, Warnings []*Error
	PassedOver       []PassedOver
}
type PassedOver struct{ File, Reason string }
type Cache struct{}
type Spec struct {
	File                  string
	Namespace, Region, ID string
	Job                   *api.Job
	Settings              Settings
	Source, Format        string
	Variables             map[string]string
}

func Load(fs.FS, Options) (*Project, error) {
	return nil, errors.New("spec.Load: the parser is not written yet")
}
func (p *Project) Left(file, namespace, id string) bool { return false }
func (p *Project) SettingsFor(id string) Settings       { return Settings{} }
func (s *Spec) Hash() string                            { return "" }
func (s *Spec) Volatile() bool                          { return false }
func (s *Spec) KeepLive(live *api.Job) *api.Job         { return s.Job }
func (s *Spec) Needs() []*Spec                          { return nil }
