package nomad

import (
	"testing"

	"github.com/jobctl/jobctl/internal/job"
	"github.com/jobctl/jobctl/internal/lab"
	"github.com/jobctl/jobctl/internal/ptr"
)

func TestAJobThatNomadCannotReturnIsRefused(t *testing.T) {
	t.Parallel()
	cluster := server(t, lab.Latest)
	c := connect(t, cluster.Config())
	for _, ending := range append([]string{"web"}, jobRoutes...) {
		id := "shop/" + ending
		_, _, err := cluster.API.Jobs().Register(lab.Job{ID: id, Count: lab.Zero}.API(), nil)
		lab.Must(t, err)
		stored, _, _ := cluster.API.Jobs().Info(id, nil)
		readable := ptr.Value(ptr.Value(stored).ID) == id
		if _, err := c.Job(t.Context(), job.Key{Namespace: cluster.Namespace, ID: id}); readable != (err == nil) {
			t.Errorf("Nomad returns %q: %t; and jobctl says %v", id, readable, err)
		}
	}
}
