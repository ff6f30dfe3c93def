// Command soak checks jobctl's seven promises on a real cluster, under random work and faults.
// It keeps a history of what ran and what was written, and judges that with none of jobctl's packages.
//
//	go run ./internal/lab/cmd/soak -faults 1000 -seed 1
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/jobctl/jobctl/internal/lab"
)

type options struct {
	faults       int
	seed         uint64
	nomad        string
	jobctl       string
	firstRelease bool
	basic        bool
	evidence     string
}

func main() {
	var o options
	flag.IntVar(&o.faults, "faults", 300, "start rounds until this many faults have taken effect")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1e6), "fixes the jobs and the dice, but not the timing")
	flag.StringVar(&o.nomad, "nomad", lab.Latest, "the version of Nomad")
	flag.StringVar(&o.jobctl, "jobctl", "", "the `program` to soak; default: a build of this source")
	flag.BoolVar(&o.firstRelease, "first-release", false, "soak the first release, built from the Git history; implies -basic")
	flag.BoolVar(&o.basic, "basic", false, "use only the features of the first release")
	flag.StringVar(&o.evidence, "evidence", "", "the `folder` for the timeline and the runs' output; default: a temporary one, kept if the soak fails")
	flag.Parse()
	o.basic = o.basic || o.firstRelease
	log.SetFlags(log.Ltime)
	log.Printf("seed %d, Nomad %s, %d faults", o.seed, o.nomad, o.faults)
	if err := soakWithEvidence(o); err != nil {
		log.Fatal(err)
	}
}

func soakWithEvidence(o options) (err error) {
	temporary := o.evidence == ""
	if temporary {
		if o.evidence, err = os.MkdirTemp("", "jobctl-soak-"); err != nil {
			return err
		}
	}
	if err := soak(o); err != nil {
		return fmt.Errorf("%w; the evidence is in %s", err, o.evidence)
	}
	if temporary {
		return os.RemoveAll(o.evidence)
	}
	return nil
}

// The runs stand for many machines, so they do not share one client's limit of connections.
const serverHCL = `
acl { token_min_expiration_ttl = "1s" }
limits { http_max_conns_per_client = 0 }`

func soak(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := lab.Start(ctx, lab.Options{Version: o.nomad, Clients: clients, ACL: true, QuickHeartbeat: true, ServerHCL: serverHCL})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Survived(), cluster.Close()) }()
	w, err := newWorld(ctx, cluster, o)
	if err != nil {
		return err
	}
	err = w.rounds()
	w.stop()
	return errors.Join(err, w.judge(never), w.summarize(os.Stdout))
}

func (o options) program(ctx context.Context, dir string) (string, error) {
	if o.jobctl != "" {
		return filepath.Abs(o.jobctl)
	}
	dir, err := os.MkdirTemp(dir, "build")
	if err != nil {
		return "", err
	}
	if o.firstRelease {
		return lab.BuildFirstRelease(ctx, dir)
	}
	return lab.Build(ctx, dir)
}
